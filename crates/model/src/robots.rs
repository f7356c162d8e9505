//! Robots, their versions and their packages.
