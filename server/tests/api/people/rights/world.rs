//! A workspace with one of everything in it, and every kind of caller.

use std::collections::BTreeMap;

use muster_model::access::Role;
use muster_testing::{Api, TestServer};
use reqwest::Method;
use serde_json::{Value, json};

use crate::people::browser::Browser;

/// The name of everything in the workspace, which no answer to an outsider may contain.
pub const NAME: &str = "Acme";

#[derive(Clone)]
pub struct Who {
    pub token: String,
    pub browser: Browser,
    pub workspace: &'static str,
}

pub struct World {
    pub server: TestServer,
    pub nobody: Who,
    /// The admin of another workspace.
    pub outsider: Who,
    /// In the order of the tables' letters.
    pub insiders: Vec<Who>,
    ids: BTreeMap<&'static str, Value>,
}

impl World {
    pub async fn new() -> Self {
        // Its webhooks are disabled, and name the server itself.
        let server =
            TestServer::start_with(|settings| settings.allow_private_webhooks = true).await;
        let admin = &server.admin;
        let create = async |path: &str, body| admin.post(path, body).await.created();
        let person = async |login, api: Api, workspace| Who {
            token: api.token().to_owned(),
            browser: Browser::signed_in(&server, login).await,
            workspace,
        };
        let bearer = |token: &str| Who {
            token: token.to_owned(),
            browser: Browser::new(&server, &server.url),
            workspace: "default",
        };

        let queue = create("/queues", json!({ "name": NAME })).await;
        let item = create(&format!("/queues/{NAME}/items"), json!({ "reference": NAME })).await;
        admin
            .send_bytes(Method::PUT, &format!("/items/{}/files/{NAME}", item["id"]), "text")
            .await
            .ok();
        admin.post("/locks/acquire", json!({ "name": NAME })).await.ok();
        admin.send_bytes(Method::POST, "/robots", crate::people::package(NAME)).await.created();
        create("/vault", json!({ "name": NAME, "kind": "text", "value": NAME })).await;
        let group = create("/host-groups", json!({ "name": NAME })).await;
        create("/service-accounts", json!({ "name": NAME, "role": "admin" })).await;
        create("/users", json!({ "login": "guest", "role": "viewer" })).await;
        let keys = format!("/host-groups/{NAME}/agent-keys");
        let agent = admin.with_token(create(&keys, json!({})).await["token"].as_str().unwrap());
        let hello = json!({ "account": NAME, "host": NAME, "slots": 9, "gui": false, "agent_version": "1", "session": "one" });
        let account = agent.post("/agent/hello", hello).await.ok()["account_id"].clone();
        let id = async |path: &str, body| create(path, body).await["id"].clone();
        let run = id("/runs", json!({ "robot": NAME, "host_group": NAME })).await;
        let condition = json!({ "name": NAME, "queue": NAME, "robot": NAME, "host_group": NAME, "first_launch": 1000 });
        let schedule =
            json!({ "name": NAME, "cron": "0 0 1 1 *", "robot": NAME, "host_group": NAME });
        let ids = BTreeMap::from([
            ("queue", queue["id"].clone()),
            ("item", item["id"].clone()),
            ("group", group["id"].clone()),
            ("account", account),
            ("run", run),
            ("condition", id("/launch-conditions", condition).await),
            ("schedule", id("/schedules", schedule).await),
            (
                "webhook",
                id(
                    "/webhooks",
                    json!({ "url": format!("{}/{NAME}", server.url), "enabled": false }),
                )
                .await,
            ),
            ("token", id("/tokens", json!({ "name": NAME })).await),
            ("key", id(&keys, json!({})).await),
        ]);

        let mut insiders = Vec::new();
        for (login, role) in
            [("v", Role::Viewer), ("o", Role::Operator), ("d", Role::Developer), ("a", Role::Admin)]
        {
            insiders.push(person(login, server.user(login, role).await, "default").await);
        }
        let service = create("/tokens", json!({ "name": NAME, "service_account": NAME })).await;
        insiders.extend([
            person("admin", admin.clone(), "default").await,
            bearer(service["token"].as_str().unwrap()),
            bearer(admin.open_run(NAME).await.token()),
            bearer(agent.token()),
        ]);
        let outsider =
            person("outsider", server.user_in("other", "outsider", Role::Admin).await, "other")
                .await;
        Self { nobody: bearer(""), outsider, insiders, ids, server }
    }

    /// Fills each `{parameter}` by what the segment before it names.
    pub fn path(&self, target: &str) -> String {
        let (path, query) = target.split_at(target.find('?').unwrap_or(target.len()));
        let segments: Vec<_> = path.split('/').collect();
        let filled = segments.windows(2).map(|pair| match pair[1] {
            "{id}" => {
                self.ids[pair[0].rsplit('-').next().unwrap().trim_end_matches('s')].to_string()
            }
            "{item}" => format!("QueueItems({})", self.ids["item"]),
            "{name}" => NAME.to_owned(),
            "{login}" => "guest".to_owned(),
            "{kind}" => "read".to_owned(),
            "{version}" => "1".to_owned(),
            plain => plain.to_owned(),
        });
        format!("/{}{query}", filled.collect::<Vec<_>>().join("/"))
    }

    pub fn body(&self, template: &str) -> String {
        let named = template.replace("$name", NAME).replace("@server", &self.server.url);
        self.ids
            .iter()
            .fold(named, |body, (kind, id)| body.replace(&format!("${kind}"), &id.to_string()))
    }
}
