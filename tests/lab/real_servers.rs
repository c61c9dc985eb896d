//! The cache experiment on a throw-away Redis and MariaDB.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use mysql::prelude::Queryable;

use crate::harness::{BINARY, Bench, Rows, installed};

const SMALL: &str = "cache --set n=2000 --set keys.requests=3000";

/// They stop when this is dropped, since that ends the script's input.
struct Servers {
    script: Child,
    urls: [String; 2],
    pids: [String; 2],
}

impl Servers {
    fn start() -> Option<Self> {
        installed("redis-server").and(installed("mariadbd"))?;
        let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = free.map(|listener| listener.local_addr().unwrap().port().to_string());
        let mut command =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/with-servers"));
        command.args(["sh", "-c", "echo $HASHLAB_REDIS $HASHLAB_MYSQL $REDIS_PID $MYSQL_PID; cat"]);
        command.envs(["REDIS_PORT", "MYSQL_PORT"].into_iter().zip(ports));
        let mut script = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(script.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let words: Vec<String> = line.split_whitespace().map(String::from).collect();
        let [redis, mysql, redis_pid, mysql_pid] = words.try_into().unwrap();
        Some(Self { script, urls: [redis, mysql], pids: [redis_pid, mysql_pid] })
    }

    fn flags(&self) -> String {
        format!("--redis {} --mysql {}", self.urls[0], self.urls[1])
    }

    fn redis<T: redis::FromRedisValue>(&self, words: &str) -> T {
        let words: Vec<&str> = words.split(' ').collect();
        redis::cmd(words[0])
            .arg(&words[1..])
            .query(&mut redis::Client::open(&*self.urls[0]).unwrap())
            .unwrap()
    }

    fn mysql(&self, query: &str) -> Vec<String> {
        mysql::Conn::new(&*self.urls[1]).unwrap().query(query).unwrap()
    }

    /// Starts an endless run, and signals a process once keys are cached: a server, or else the run.
    fn disturb(&self, signal: &str, server: Option<usize>) -> (Option<i32>, String) {
        let line = format!("run {SMALL} --set keys.requests=1e9 {}", self.flags());
        let run =
            Command::new(BINARY).args(line.split(' ')).stderr(Stdio::piped()).spawn().unwrap();
        let deadline = Instant::now() + Duration::from_secs(30);
        while self.redis::<u64>("DBSIZE") < 100 {
            assert!(Instant::now() < deadline, "nothing was cached");
            std::thread::sleep(Duration::from_millis(20));
        }
        let pid = server.map_or(run.id().to_string(), |server| self.pids[server].clone());
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{signal} {pid}")])
                .status()
                .unwrap()
                .success()
        );
        let output = run.wait_with_output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        let _ = self.script.wait();
    }
}

#[test]
fn real_servers_give_the_counts_of_the_run_in_process_and_are_left_as_they_were() {
    let Some(servers) = Servers::start() else { return };
    servers.redis::<()>("SET theirs 1");
    servers.mysql("CREATE TABLE theirs (id INT)");
    let is_untouched = || {
        servers.redis::<Vec<String>>("KEYS *") == ["theirs"]
            && servers.mysql("SHOW TABLES") == ["theirs"]
    };
    let password = servers.urls[0].split([':', '@']).nth(2).unwrap();

    let bench = Bench::new();
    let line = format!("{SMALL} --set guard=[negative,bloom] --set keys.template=';--{{i}}");
    let said = bench.run(&format!("run {line} {} --format csv --out .", servers.flags())).exits(0);
    let real = Rows::parse(&said.stdout);
    let in_process = bench.rows(&line, 0);
    for metric in ["queries_per_request", "hit_ratio", "wrong_answers"] {
        let measured = |rows: &Rows| {
            rows.all(metric).iter().map(|row| row.number("measured")).collect::<Vec<_>>()
        };
        assert_eq!(measured(&real), measured(&in_process));
    }
    assert!(
        real.all("server_queries")
            .iter()
            .all(|row| row.text("verdict") == "pass" && row.number("measured") > 500.0)
    );
    assert!(real.all("latency")[0].number("measured") > 0.0 && is_untouched());
    assert!(!(said.stdout + &said.stderr + &bench.read("cache.json")).contains(password));

    assert_eq!(servers.disturb("INT", None).0, Some(130));
    assert!(is_untouched());

    for (wrong, server) in
        [(format!(":{password}@127"), "Redis"), (format!("lab:{password}"), "MySQL")]
    {
        let flags = servers.flags().replacen(&wrong, &wrong.replace(password, "mistyped"), 1);
        let said = bench.run(&format!("run {SMALL} {flags}")).exits(3).stderr;
        assert!(
            said.contains(&format!("cannot connect to {server}")) && !said.contains("mistyped"),
            "{said}"
        );
    }

    let used: u64 = servers.redis::<redis::InfoDict>("INFO memory").get("used_memory").unwrap();
    servers.redis::<()>(&format!(
        "CONFIG SET maxmemory-policy volatile-random maxmemory {}",
        used + 100_000
    ));
    let evicting = bench.rows(
        &format!(
            "{SMALL} --set n=2e4 --set cache_size=1e4 --set keys.zipf=0.5 {}",
            servers.flags()
        ),
        0,
    );
    assert!(evicting.measured("redis_evictions") > 0.0);
    assert_eq!(evicting.one("hit_ratio").text("verdict"), "info");
}

#[test]
fn a_server_that_hangs_or_dies_ends_the_run_and_the_other_is_tidied() {
    let Some(servers) = Servers::start() else { return };
    let (code, said) = servers.disturb("STOP", Some(1));
    assert!(code == Some(3) && said.contains("MySQL") && said.contains("no answer"), "{said}");
    assert!(said.contains("could not remove the table") && servers.redis::<u64>("DBSIZE") == 0);

    Command::new("sh").args(["-c", &format!("kill -CONT {}", servers.pids[1])]).status().unwrap();
    let (code, said) = servers.disturb("KILL", Some(0));
    assert!(code == Some(3) && said.contains("Redis"), "{said}");
    assert_eq!(servers.mysql("SHOW TABLES").len(), 1);
    Bench::new().run(&format!("run {SMALL} {}", servers.flags())).exits(3);
}
