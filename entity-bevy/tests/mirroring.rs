//! A headless app mirrors a world, and a client through spawns, views and destroys.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use entity_bevy::prelude::*;
use entity_net::{Client, Server};

const TICK: Duration = Duration::from_millis(20);

#[entity(part)]
struct Body {
    #[sync(interpolate)]
    x: f32,
}

#[entity]
struct Wolf {
    #[part]
    body: Body,
    speed: f32,
}

#[entity]
impl Wolf {
    fn on_update(&mut self) {
        self.body.x += self.speed;
    }

    #[rpc(all)]
    fn howl(&mut self, ctx: &mut Ctx<Self>, pitch: u8) {
        ctx.emit(ctx.me(), Howl(pitch));
    }
}

#[entity(input = bool)]
struct Archer {
    #[part]
    body: Body,
    #[sync]
    has_shot: bool,
}

#[entity]
impl Archer {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.input() == Some(true) && !std::mem::replace(&mut self.has_shot, true) {
            ctx.spawn_predicted::<Arrow>(|_| ());
        }
    }
}

#[entity(predicted)]
struct Arrow;

#[entity]
struct Collar;

#[derive(Clone, Debug, PartialEq)]
struct Howl(u8);

#[derive(Component, Default, Debug, PartialEq)]
struct Place(f32);

#[derive(Component)]
struct Fur;

fn rules() -> WorldBuilder {
    let builder = GameWorld::builder().register::<Wolf>().register::<Archer>();
    builder.register::<Arrow>().register::<Collar>()
}

fn app(plugin: GamePlugin, frame: Duration) -> App {
    let mut app = App::new();
    app.add_plugins(
        plugin
            .frame_time(move |_| frame)
            .write(|body: &Body, mut place: Mut<Place>| _ = place.set_if_neq(Place(body.x)))
            .insert(|_: &Wolf| Fur)
            .forward::<Howl>()
            .forward::<Howl>()
            .forward::<Disconnected>(),
    );
    app
}

fn offline(frame: Duration) -> App {
    app(GamePlugin::new(rules().build().unwrap()), frame)
}

fn game(app: &mut App) -> &mut GameWorld {
    app.world_mut().resource_mut::<Game>().into_inner().world_mut()
}

fn mirror<T: ?Sized>(app: &App, entity: GameRef<T>) -> Option<Entity> {
    app.world().resource::<Game>().mirror_of(entity)
}

fn parent(app: &App, mirror: Entity) -> Option<Entity> {
    app.world().get::<ChildOf>(mirror).map(ChildOf::parent)
}

fn mirror_count(app: &mut App) -> usize {
    app.world_mut().query::<&Mirror>().iter(app.world()).count()
}

fn heard<E: Clone + Send + Sync + 'static>(app: &mut App) -> Vec<Heard<E>> {
    app.world_mut().resource_mut::<Messages<Heard<E>>>().drain().collect()
}

#[test]
fn components_get_interpolated_values_and_the_fields_keep_the_real_ones() {
    let mut app = offline(TICK / 2);
    let wolf = game(&mut app).spawn::<Wolf>(|wolf| wolf.speed = 8.0);
    (0..4).for_each(|_| app.update());
    let drawn = [(); 3].map(|()| {
        app.update();
        app.world().get::<Place>(mirror(&app, wolf).unwrap()).unwrap().0
    });
    assert_eq!(drawn, [20.0, 24.0, 28.0]);
    assert_eq!(game(&mut app).get(wolf).unwrap().body.x, 32.0);
}

#[test]
fn a_child_that_leaves_a_dying_parent_keeps_its_mirror() {
    let mut app = offline(TICK);
    let [old, new] = [(); 2].map(|()| game(&mut app).spawn::<Wolf>(|_| ()));
    let collars = [(); 3].map(|()| {
        game(&mut app).spawn_with::<Collar>(SpawnOptions::new().parent(old), |_| ()).unwrap()
    });
    app.update();
    let [moved, freed, lost] = collars.map(|collar| mirror(&app, collar).unwrap());
    let apps_own = app.world_mut().spawn(ChildOf(lost)).id();
    assert_eq!(parent(&app, moved), mirror(&app, old));

    game(&mut app).set_parent(collars[0], new).unwrap();
    game(&mut app).clear_parent(collars[1]);
    game(&mut app).destroy(old);
    app.update();
    assert_eq!(collars.map(|collar| mirror(&app, collar)), [Some(moved), Some(freed), None]);
    assert_eq!([parent(&app, moved), parent(&app, freed)], [mirror(&app, new), None]);
    assert!(app.world().get_entity(apps_own).is_err());
    assert_eq!(mirror_count(&mut app), 3);
}

#[test]
fn a_mirror_that_the_app_despawns_comes_back_with_its_family() {
    let mut app = offline(TICK);
    let wolf = game(&mut app).spawn::<Wolf>(|_| ());
    let collar = game(&mut app).spawn_with::<Collar>(SpawnOptions::new().parent(wolf), |_| ());
    app.update();
    let first = mirror(&app, wolf).unwrap();
    app.world_mut().despawn(first);
    app.update();
    let second = mirror(&app, wolf).unwrap();
    assert!(first != second && app.world().entity(second).contains::<Fur>());
    assert_eq!(parent(&app, mirror(&app, collar.unwrap()).unwrap()), Some(second));
}

#[test]
fn an_observer_of_new_mirrors_finds_their_components_and_the_game() {
    #[derive(Resource, Default)]
    struct Seen(Vec<(&'static str, bool)>);

    let mut app = offline(TICK);
    app.init_resource::<Seen>().add_observer(
        |new: On<Add, Mirror>,
         mirrors: Query<(&Mirror, Has<Fur>)>,
         mut game: ResMut<Game>,
         mut seen: ResMut<Seen>| {
            let (mirror, has_fur) = mirrors.get(new.entity).unwrap();
            seen.0.push((game.world_mut().class_name(mirror.entity()).unwrap(), has_fur));
        },
    );
    game(&mut app).spawn::<Wolf>(|_| ());
    game(&mut app).spawn::<Collar>(|_| ());
    (0..2).for_each(|_| app.update());
    assert_eq!(app.world().resource::<Seen>().0, [("Wolf", true), ("Collar", false)]);
}

#[test]
fn a_game_can_start_late_be_replaced_and_end() {
    let mut app = app(GamePlugin::default(), TICK);
    app.update();
    for wolves in [10_000, 2] {
        let mut world = rules().build().unwrap();
        let pack: Vec<_> = (0..wolves).map(|_| world.spawn::<Wolf>(|_| ())).collect();
        app.insert_resource(Game::new(world));
        game(&mut app).emit(pack[1], Howl(1));
        app.update();
        assert_eq!(mirror_count(&mut app), wolves);
        assert_eq!(heard::<Howl>(&mut app)[0].mirror, mirror(&app, pack[1]));
    }
    let (wolf, _) = game(&mut app).iter::<Wolf>().next().unwrap();
    let disabled = mirror(&app, wolf).unwrap();
    app.world_mut().entity_mut(disabled).insert(bevy_ecs::entity_disabling::Disabled);
    app.world_mut().remove_resource::<Game>();
    app.update();
    assert_eq!(mirror_count(&mut app), 0);
    assert!(app.world().get_entity(disabled).is_err());
}

#[test]
fn a_family_of_any_depth_ends_with_its_root_or_its_game() {
    let mut app = offline(TICK);
    let roots = [(); 2].map(|()| {
        let world = game(&mut app);
        let line: Vec<_> = (0..10_000).map(|_| world.spawn::<Collar>(|_| ())).collect();
        line.windows(2).rev().for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
        line[0]
    });
    app.update();
    game(&mut app).destroy(roots[0]);
    app.update();
    assert_eq!(mirror_count(&mut app), 10_000);
    app.world_mut().remove_resource::<Game>();
    app.update();
    assert_eq!(mirror_count(&mut app), 0);
}

#[test]
fn several_plugins_share_one_game_that_advances_once_a_frame() {
    #[derive(Component)]
    struct Voice;
    #[derive(Clone)]
    struct Bark;

    let mut app = offline(TICK);
    let sound = GamePlugin::default().insert(|_: &Wolf| Voice).forward::<Howl>().forward::<Bark>();
    app.add_plugins(sound);
    let wolf = game(&mut app).spawn::<Wolf>(|_| ());
    game(&mut app).emit(wolf, Howl(1));
    game(&mut app).emit(wolf, Bark);
    app.update();
    let mirror = app.world().entity(mirror(&app, wolf).unwrap());
    assert!(mirror.contains::<Fur>() && mirror.contains::<Voice>());
    assert_eq!([heard::<Howl>(&mut app).len(), heard::<Bark>(&mut app).len()], [1, 1]);
    assert_eq!(game(&mut app).tick(), 1);
}

#[test]
fn a_game_that_was_put_aside_is_mirrored_and_heard_again() {
    let mut app = offline(TICK);
    let wolf = game(&mut app).spawn::<Wolf>(|_| ());
    app.update();
    let menu = app.world_mut().remove_resource::<Game>().unwrap();
    app.insert_resource(Game::new(rules().build().unwrap()));
    (0..3).for_each(|_| _ = game(&mut app).spawn::<Wolf>(|_| ()));
    app.update();

    app.insert_resource(menu);
    app.update();
    game(&mut app).emit(wolf, Howl(1));
    app.update();
    assert_eq!(mirror_count(&mut app), 1);
    assert_eq!(heard::<Howl>(&mut app)[0].mirror, mirror(&app, wolf));
}

/// An app with a client, and its server.
struct Online {
    app: App,
    server: Server,
    id: ClientId,
    archer: GameRef<Archer>,
}

impl Online {
    fn new() -> Self {
        let config = Config::new().position::<Body>(|body| [body.x, 0.0]).view_radius(10.0);
        let mut server = Server::new(rules(), config.clone()).unwrap();
        let id = server.connect();
        let archer = server.world_mut().spawn::<Archer>(|_| ());
        server.world_mut().set_owner(archer, id);
        server.world_mut().set_viewpoint(id, archer);
        let app = app(GamePlugin::new(Client::new(rules(), config).unwrap()), TICK);
        let mut online = Self { app, server, id, archer };
        online.play(20);
        online
    }

    fn play(&mut self, frames: usize) {
        for _ in 0..frames {
            let mut game = self.app.world_mut().resource_mut::<Game>();
            let client = game.side_mut::<Client>().unwrap();
            while let Some(packet) = client.poll_packet() {
                self.server.handle_packet(self.id, packet);
            }
            self.server.step();
            while let Some(packet) = self.server.poll_packet(self.id) {
                client.handle_packet(packet);
            }
            self.app.update();
        }
    }
}

#[test]
fn a_clients_mirrors_follow_spawns_views_and_destroys() {
    let mut online = Online::new();
    let wolf = online.server.world_mut().spawn::<Wolf>(|_| ());
    let under_wolf = SpawnOptions::new().parent(wolf);
    let collar = online.server.world_mut().spawn_with::<Collar>(under_wolf, |_| ()).unwrap();
    for (x, is_seen) in [(4.0, true), (50.0, false), (-3.0, true)] {
        online.server.world_mut().get_mut(wolf).unwrap().body.x = x;
        online.play(5);
        assert_eq!(mirror_count(&mut online.app), if is_seen { 3 } else { 1 });
        let app = &online.app;
        assert_eq!(mirror(app, wolf).is_some(), is_seen);
        if let Some(wolf) = mirror(app, wolf) {
            assert_eq!(app.world().get::<Place>(wolf), Some(&Place(x)));
            assert_eq!(parent(app, mirror(app, collar).unwrap()), Some(wolf));
        }
    }

    online.server.world_mut().send_rpc(wolf, Wolf::howl_rpc(7));
    online.play(1);
    let [howl] = &heard::<Howl>(&mut online.app)[..] else { panic!("not one howl") };
    assert_eq!((&howl.event, howl.source), (&Howl(7), Some(wolf.any())));
    assert_eq!(howl.mirror, mirror(&online.app, wolf));

    online.server.world_mut().destroy(wolf);
    online.play(2);
    assert_eq!(mirror_count(&mut online.app), 1);
    online.server.shut_down();
    online.play(1);
    assert_eq!(
        (heard::<Disconnected>(&mut online.app).len(), mirror_count(&mut online.app)),
        (1, 0)
    );
}

#[test]
fn a_predicted_spawn_keeps_its_mirror_when_the_server_confirms_it() {
    let mut online = Online::new();
    game(&mut online.app).set_input(online.archer, true);
    online.play(1);
    let (predicted, _) = game(&mut online.app).iter::<Arrow>().next().unwrap();
    let first = mirror(&online.app, predicted).unwrap();
    online.play(10);
    let (confirmed, _) = online.server.world().iter::<Arrow>().next().unwrap();
    assert_ne!(predicted.id(), confirmed.id());
    assert_eq!(mirror(&online.app, confirmed), Some(first));
    assert_eq!(mirror(&online.app, predicted), Some(first));
    assert_eq!(online.app.world().get::<Mirror>(first).unwrap().entity().id(), confirmed.id());
    assert_eq!(mirror_count(&mut online.app), 2);
}
