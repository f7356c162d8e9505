//! Calls every route and server function as every kind of caller, and compares who gets through
//! with the tables beside this file. One that is missing from its table fails the test.

mod world;

use std::collections::BTreeSet;

use axum::http::Request;

use super::browser::{Seen, server_function};
use world::{NAME, Who, World};

const LETTERS: &str = "vodaXsrg";

struct Line {
    expected: &'static str,
    method: &'static str,
    target: &'static str,
    body: &'static str,
}

fn lines(table: &'static str) -> Vec<Line> {
    let line = |mut rest: &'static str| {
        let mut word = || {
            let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
            rest = after.trim_start();
            word
        };
        let (expected, method, target) = (word(), word(), word());
        Line { expected, method, target, body: rest }
    };
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(line).collect()
}

async fn call(world: &World, who: &Who, line: &Line) -> Seen {
    let (target, body) = (world.path(line.target), world.body(line.body));
    if target.starts_with("/console/") {
        let request = server_function(&target, who.workspace)
            .header("authorization", format!("Bearer {}", who.token));
        return who.browser.send(request, &body).await;
    }
    let uri = match target.strip_prefix("/uipath") {
        Some(rest) => format!("/uipath/default/orchestrator_/odata{rest}"),
        None => format!("/api/v1{target}"),
    };
    let request = Request::builder().method(line.method).uri(uri);
    who.browser.send(request.header("authorization", format!("Bearer {}", who.token)), &body).await
}

/// What is wrong with a line, if anything.
async fn check(world: &World, line: &Line) -> Option<String> {
    let name = format!("{} {} {}", line.method, line.target, line.body);
    assert_eq!(call(world, &world.nobody, line).await.status, 401, "{name}");
    let outside = call(world, &world.outsider, line).await;
    if line.target.replace("{login}", "").contains('{') || line.body.contains('$') {
        assert!(matches!(outside.status, 400 | 403 | 404), "{name} from outside: {}", outside.text);
    } else {
        assert!(!outside.text.contains(NAME), "{name} from outside: {}", outside.text);
    }

    let (mut passed, mut statuses) = (String::new(), Vec::new());
    for (letter, who) in LETTERS.chars().zip(&world.insiders) {
        let Seen { status, text, .. } = call(world, who, line).await;
        assert!(status < 500, "{name} as {letter}: {text}");
        // Not found is a refusal, unless a caller before this one has deleted it.
        let hidden = status == 404 && !statuses.iter().any(|earlier| *earlier < 300);
        passed.push(if hidden || matches!(status, 401 | 403) { '-' } else { letter });
        statuses.push(status);
    }
    (passed != line.expected)
        .then(|| format!("{name}: {passed}, not {} {statuses:?}", line.expected))
}

async fn check_table(world: &World, table: &'static str, served: BTreeSet<String>) {
    let lines = lines(table);
    let route = |line: &Line| format!("{} {}", line.method, line.target.split('?').next().unwrap());
    let listed: BTreeSet<_> = lines.iter().map(route).collect();
    let mut faults = Vec::from_iter(
        served
            .symmetric_difference(&listed)
            .map(|route| format!("{route}: not both served and listed")),
    );
    for line in lines.iter().filter(|line| served.contains(&route(line))) {
        faults.extend(check(world, line).await);
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[tokio::test]
async fn every_route_admits_those_in_its_table() {
    let world = World::new().await;
    let reference = world.server.admin.get("/openapi.json").await.ok();
    let routes = reference["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        let route = move |method: &String| {
            format!("{} {}", method.to_uppercase(), path.trim_start_matches("/api/v1"))
        };
        methods.as_object().unwrap().keys().map(route)
    });
    check_table(&world, include_str!("api.txt"), routes.collect()).await;
}

#[tokio::test]
async fn every_uipath_route_admits_those_in_its_table() {
    let method = |path: &str| if path.contains("UiPathODataSvc") { "POST" } else { "GET" };
    let served =
        muster_server::uipath_paths().map(|path| format!("{} /uipath{path}", method(path)));
    check_table(&World::new().await, include_str!("uipath.txt"), served.into()).await;
}

#[tokio::test]
async fn every_server_function_admits_those_in_its_table() {
    let world = World::new().await;
    let served = muster_server::console::server_functions().map(|path| format!("POST {path}"));
    check_table(&world, include_str!("console.txt"), served.collect()).await;

    let intruder = Who { workspace: "default", ..world.outsider.clone() };
    for line in lines(include_str!("console.txt")) {
        assert_eq!(call(&world, &intruder, &line).await.status, 404, "{}", line.target);
    }
}
