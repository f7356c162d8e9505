//! The table of results, in Markdown, printed as they come.

use std::time::Instant;

use anyhow::Result;

pub fn header() {
    println!("| Work | Muster | Compared with | Ratio | Target |\n|---|---|---|---|---|");
}

pub fn figure(work: &str, figure: &str, target: &str) {
    println!("| {work} | {figure} | | | {target} |");
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

pub fn compare(
    work: &str,
    show: fn(f64) -> String,
    ours: f64,
    (other, theirs): (&str, f64),
    target: Target,
) {
    let ratio = ours / theirs;
    let (target, met) = match target {
        Target::AtLeast(least) => (format!("at least {least}"), ratio >= least),
        Target::AtMost(most) => (format!("at most {most}"), ratio <= most),
    };
    println!(
        "| {work} | {} | {other}: {} | {ratio:.2} | {} |",
        show(ours),
        show(theirs),
        verdict(&target, met)
    );
}

pub fn verdict(target: &str, met: bool) -> String {
    format!("{target}: {}", if met { "met" } else { "**missed**" })
}

pub fn rate(per_second: f64) -> String {
    match (per_second / 100.0).round() as u64 {
        hundreds @ 10.. => format!("{},{}00/s", hundreds / 10, hundreds % 10),
        _ => format!("{per_second:.0}/s"),
    }
}

pub fn ms(milliseconds: f64) -> String {
    format!("{milliseconds:.digits$} ms", digits = if milliseconds < 10.0 { 2 } else { 0 })
}

pub fn percentile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

pub fn median(values: &[f64]) -> f64 {
    percentile(values, 0.5)
}

pub fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

/// The median time of `times` calls, in milliseconds.
pub async fn time(times: usize, mut call: impl AsyncFnMut() -> Result<()>) -> Result<f64> {
    let mut taken = Vec::new();
    for _ in 0..times {
        let start = Instant::now();
        call().await?;
        taken.push(ms_since(start));
    }
    Ok(median(&taken))
}
