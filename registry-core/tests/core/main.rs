//! The parts of the core that need no registry. The rest is tested end to end, in the workspace's `tests/`.

mod framing;
mod references;
mod settings;
