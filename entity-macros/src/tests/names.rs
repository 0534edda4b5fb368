//! Which names are taken for a misspelt hook. Too many for a compile-fail case each.

use super::{error_count, expand};

fn expand_method(name: &str) -> proc_macro2::TokenStream {
    expand(&format!("#[entity] impl Turret {{ fn {name}(&mut self) {{}} }}"))
}

#[test]
fn near_misses_name_the_hook_that_was_meant() {
    let misses = [
        ("on_constructed", "OnConstructed OnCreate Awake on_awake on_construct on_created on_init"),
        ("on_late_constructed", "Start on_start on_ready OnLateConstructed on_lateconstructed"),
        ("on_destroy", "OnDestroy onDestroy on_destory on_destroyed OnNetworkDespawn"),
        ("on_update", "Update update OnUpdate onupdate on_updte on_updated fixed_update"),
        ("on_late_update", "LateUpdate late_update on_lateupdate on_late_updates"),
        ("on_physics_update", "OnPhysicsUpdate on_physic_update"),
        ("on_free_post_update", "VisualUpdate on_visual_update"),
        ("on_parent_changed", "OnTransformParentChanged on_parent_change"),
        ("on_before_parent_destroy", "OnBeforeParentDestroy on_before_parent_destroyed"),
        ("on_child_added", "on_child_add"),
    ];
    for (hook, names) in misses {
        for name in names.split(' ') {
            let expanded = expand_method(name);
            let text = expanded.to_string().replace("`on_create`", "`on_constructed`");
            assert!(text.contains(&format!("did you mean `{hook}`")), "{name}: {text}");
            assert_eq!(error_count(&expanded), 1, "{name}");
        }
    }
}

#[test]
fn ordinary_names_are_left_alone() {
    let names = "on_ground on_hit on_damage on_death on_fire on_upgrade on_crate on_deploy on_detect \
                 on_child_moved on_contact on_collision on_late_join on_rate_update on_state_update \
                 on_pose_update on_score_update on_date online once on destroy spawn create init new";
    for name in names.split_whitespace() {
        assert_eq!(error_count(&expand_method(name)), 0, "{name}");
    }
}
