use super::Loops;

pub(super) fn start(_loops: &mut Loops) {}
