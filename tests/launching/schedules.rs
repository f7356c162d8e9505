use muster_model::DateTime;
use serde_json::json;

use crate::site::Site;

async fn move_clock_to(site: &Site, time: &str) {
    let ahead = time.parse::<DateTime>().unwrap() - chrono::Utc::now();
    site.server.database.set_clock_ahead(ahead.to_std().unwrap()).await;
}

#[tokio::test]
async fn half_past_two_runs_one_robot_on_both_clock_change_nights_despite_a_restart() {
    for day in ["2099-03-29", "2099-10-25"] {
        let site = Site::start().await;
        site.publish("note(os.getpid())", "").await;
        move_clock_to(&site, &format!("{day}T00:00:00Z")).await;
        let daily = json!({
            "name": "s", "cron": "30 2 * * *", "time_zone": "Europe/Berlin",
            "robot": "bot", "host_group": "hosts",
        });
        site.api.post("/schedules", daily).await.created();

        // It falls due while no server runs, and then two find it together.
        site.server.engine.stop_waiting();
        move_clock_to(&site, &format!("{day}T01:00:01Z")).await;
        let site = site.restart().await;
        let other = site.server.sibling().await;
        let _agent = site.agent("a", 2).await;
        site.until("/runs", "/items/0/state", "succeeded").await;

        move_clock_to(&site, &format!("{day}T03:30:00Z")).await;
        tokio::try_join!(site.server.engine.fire_schedules(), other.engine.fire_schedules())
            .unwrap();
        assert_eq!((site.list("/runs").await.len(), site.noted(1).await.len()), (1, 1));
    }
}
