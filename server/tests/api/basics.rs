use muster_testing::{Reply, TestServer};

async fn get(server: &TestServer, path: &str) -> Reply {
    let response = reqwest::get(format!("{}{path}", server.url)).await.unwrap();
    Reply { status: response.status().as_u16(), text: response.text().await.unwrap() }
}

#[tokio::test]
async fn health_and_the_reference_need_no_token() {
    let server = TestServer::start().await;
    assert_eq!(get(&server, "/healthz").await.status, 200);
    assert_eq!(get(&server, "/api/v1/openapi.json").await.ok()["info"]["title"], "Muster");
    assert!(get(&server, "/api/docs/").await.text.contains("swagger-ui"));
    let start = get(&server, "/api/docs/swagger-initializer.js").await.text;
    assert!(start.contains("/api/v1/openapi.json"), "{start}");
}

#[tokio::test]
async fn an_unknown_route_is_a_problem() {
    let server = TestServer::start().await;
    server.admin.get("/nothing").await.refused("not_found");
}
