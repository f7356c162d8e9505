//! Runs and their logs.

words! {
    /// Each level adds to the one before.
    #[derive(Default)]
    pub enum LogLevel {
        Errors,
        #[default]
        Business,
        Full,
    }
}
