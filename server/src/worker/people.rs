//! Housekeeping for signing in.

use super::{Loops, housekeeping, nothing};

pub(super) fn start(loops: &mut Loops) {
    loops.spawn("session pruner", nothing, |engine, _| async move {
        engine.prune_sign_ins().await.map(|()| housekeeping(false))
    });
}
