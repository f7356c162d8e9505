//! Robots, hosts, runs, agents, launch conditions, schedules and alerts.
