# A fleet of camp servers. This has not run on a cluster.
#
# Push the image to your registry and name it below. Then make the two secrets:
#   head -c 32 /dev/urandom > key && kubectl create secret generic camp-key --from-file=key
#   kubectl create secret tls camp-tls --cert=fullchain.pem --key=privkey.pem
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: camp
spec:
  replicas: 2
  template:
    spec:
      ports:
        - name: game
          containerPort: 4000
          protocol: UDP
        - name: web
          containerPort: 4001
          protocol: UDP
      health:
        # Health begins with the first tick, so this must cover loading.
        initialDelaySeconds: 15
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          capacity: 64
      template:
        spec:
          terminationGracePeriodSeconds: 30
          securityContext:
            fsGroup: 10000
          containers:
            - name: camp
              image: camp-server:0.1
              args:
                - --key
                - /secrets/key/key
                - --certificate
                - /secrets/tls/tls.crt
                - --certificate-key
                - /secrets/tls/tls.key
              resources:
                requests: { cpu: 100m, memory: 64Mi }
              volumeMounts:
                - { name: key, mountPath: /secrets/key, readOnly: true }
                - { name: tls, mountPath: /secrets/tls, readOnly: true }
                - { name: world, mountPath: /data }
          volumes:
            - { name: key, secret: { secretName: camp-key } }
            - { name: tls, secret: { secretName: camp-tls } }
            # Each match has a world of its own, which ends with its pod.
            - { name: world, emptyDir: {} }
---
# Keeps two servers free, however many are allocated.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: camp
spec:
  fleetName: camp
  policy:
    type: Buffer
    buffer:
      bufferSize: 2
      minReplicas: 2
      maxReplicas: 20
