//! A queue's backlog and throughput.

use muster_model::QueueId;
use muster_model::queues::{Queue, Sample};

use super::card::card;
use crate::pages::prelude::*;

const SPANS: [(&str, &str); 5] =
    [("10min", "10 minutes"), ("", "Hour"), ("24h", "Day"), ("7d", "Week"), ("30d", "30 days")];
const HOUR_MS: i64 = 3_600_000;

server_functions! { |engine, caller|
    "queue_charts" fn queue_charts(name: String, id: Option<QueueId>, span_ms: i64) -> (Queue, Vec<Sample>) {
        let query = muster_model::queues::SampleQuery { span_ms: Some(span_ms) };
        let queue = engine.queue(caller, super::which(name, id)).await?;
        let samples = engine.queue_samples(caller, &queue.name, query).await?;
        (queue, samples)
    }
}

fn span_ms(query: &Query) -> i64 {
    let offered = SPANS.iter().find(|(span, _)| *span == query.value("span"));
    offered.and_then(|(span, _)| parse_duration(span)).unwrap_or(HOUR_MS)
}

pub fn tab(name: String) -> AnyView {
    live_by_id(
        |(queue, _): &(Queue, _)| queue.id,
        move |id, query| queue_charts(name.clone(), id, span_ms(&query)),
        |data| {
            let query = use_address().query;
            let series = move |name, colour, value: fn(&Sample) -> i64| {
                Series::even(name, colour, data.read().1.iter().map(value).collect())
            };
            let plot = move |series| {
                let span = query.with(span_ms);
                Plot {
                    series,
                    marks: vec![
                        format!("{} ago", roughly(span)),
                        format!("{} ago", roughly(span / 2)),
                        "now".into(),
                    ],
                }
            };
            let step =
                move || vec![muted(format!("Each step is {}.", exactly(query.with(span_ms) / 60)))];
            let content = parts([
                arranged(
                    "filters",
                    [
                        choices("span", || {
                            SPANS.map(|(span, title)| (span, title.to_owned())).into()
                        }),
                        bits(step),
                    ],
                ),
                arranged(
                    "halves tall",
                    [
                        chart("Backlog", move || {
                            plot(vec![series(
                                "New items, the most in each step",
                                "accent",
                                |sample| sample.peak_backlog,
                            )])
                        }),
                        chart("Throughput", move || {
                            plot(vec![
                                series("Processed", "good", |sample| sample.processed),
                                series("Failed or abandoned", "bad", |sample| sample.failed),
                            ])
                        }),
                    ],
                ),
            ]);
            card(Signal::derive(move || data.read().0.clone()), "Charts", content)
        },
    )
}
