//! The cache experiment on a throw-away Redis and MariaDB.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use mysql::prelude::Queryable;

use crate::harness::{BINARY, Bench, Rows, installed};

const SMALL: &str = "cache --set n=2000 --set keys.requests=3000";

/// They stop when this is dropped, since that ends the script's input.
struct Servers {
    script: Child,
    urls: [String; 2],
    pids: [String; 2],
    mysql_socket: String,
}

impl Servers {
    fn start() -> Option<Self> {
        installed("redis-server").and(installed("mariadbd"))?;
        let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = free.map(|listener| listener.local_addr().unwrap().port().to_string());
        let mut command =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/with-servers"));
        command.args([
            "sh",
            "-c",
            "echo $HASHLAB_REDIS $HASHLAB_MYSQL $REDIS_PID $MYSQL_PID $MYSQL_SOCKET; cat",
        ]);
        command.envs(["REDIS_PORT", "MYSQL_PORT"].into_iter().zip(ports));
        let mut script = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(script.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let words: Vec<String> = line.split_whitespace().map(String::from).collect();
        let [redis, mysql, redis_pid, mysql_pid, mysql_socket] = words.try_into().unwrap();
        Some(Self { script, urls: [redis, mysql], pids: [redis_pid, mysql_pid], mysql_socket })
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

    fn as_administrator(&self) -> mysql::Conn {
        let user =
            String::from_utf8(Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
        mysql::Conn::new(
            mysql::OptsBuilder::new().socket(Some(&self.mysql_socket)).user(Some(user.trim())),
        )
        .unwrap()
    }

    /// Starts an endless run, and returns once it is caching keys.
    fn start_run(&self) -> Child {
        let mut monitor = redis::Client::open(&*self.urls[0]).unwrap().get_connection().unwrap();
        monitor.set_read_timeout(Some(std::time::Duration::from_mins(1))).unwrap();
        redis::cmd("MONITOR").exec(&mut monitor).unwrap();
        let line = format!("run {SMALL} --set keys.requests=1e9 {}", self.flags());
        let run =
            Command::new(BINARY).args(line.split(' ')).stderr(Stdio::piped()).spawn().unwrap();
        while !format!("{:?}", monitor.recv_response().unwrap()).contains("SET") {}
        run
    }

    /// Signals a process during a run: a server, or else the run itself.
    fn disturb(&self, name: &str, server: Option<usize>) -> (Option<i32>, String) {
        let run = self.start_run();
        signal(name, &server.map_or(run.id().to_string(), |server| self.pids[server].clone()));
        ending(run)
    }
}

fn signal(name: &str, pid: &str) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap().success()
    );
}

fn ending(run: Child) -> (Option<i32>, String) {
    let output = run.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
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

    assert_eq!(servers.disturb("TERM", None).0, Some(130));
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
}

#[test]
fn a_full_redis_keeps_the_users_keys() {
    let Some(servers) = Servers::start() else { return };
    for key in 0..2000 {
        servers.redis::<()>(&format!("SET theirs:{key} 1"));
    }
    let leave_room = |bytes: i64| {
        let used: i64 = servers.redis::<redis::InfoDict>("INFO memory").get("used_memory").unwrap();
        servers.redis::<()>(&format!(
            "CONFIG SET maxmemory-policy allkeys-lru maxmemory {}",
            used + bytes
        ));
    };
    leave_room(150_000);
    let line = format!("run {SMALL} --set n=2e4 --set cache_size=1e4 {}", servers.flags());
    Bench::new().run(&line).refuses(&["maxmemory", "could evict your keys"]);
    assert_eq!(servers.redis::<u64>("DBSIZE"), 2000);

    leave_room(100_000_000);
    let run = servers.start_run();
    leave_room(500_000);
    let (code, said) = ending(run);
    assert!(code == Some(3) && said.contains("close to its `maxmemory`"), "{said}");
    assert_eq!(servers.redis::<u64>("DBSIZE"), 2000);
    assert_eq!(servers.mysql("SHOW TABLES"), [""; 0]);
}

#[test]
fn a_table_that_could_not_be_dropped_is_named_and_a_later_run_drops_it() {
    let Some(servers) = Servers::start() else { return };
    servers.mysql("CREATE TABLE hashlab_0123456789abcdef (id INT)");
    let run = servers.start_run();
    let mut backup = servers.as_administrator();
    backup.query_drop("FLUSH TABLES WITH READ LOCK").unwrap();
    signal("TERM", &run.id().to_string());
    let (_, said) = ending(run);
    backup.query_drop("UNLOCK TABLES").unwrap();
    let left =
        servers.mysql("SHOW TABLES").into_iter().find(|table| said.contains(table)).expect(&said);

    Bench::new()
        .run(&format!("run {SMALL} {}", servers.flags()))
        .exits(0)
        .warns(&["dropped", &left]);
    assert_eq!(servers.mysql("SHOW TABLES"), ["hashlab_0123456789abcdef"]);
}

#[test]
fn a_login_or_a_url_works_or_gets_its_real_cause() {
    let Some(servers) = Servers::start() else { return };
    servers
        .as_administrator()
        .query_drop(
            "INSTALL SONAME 'auth_ed25519';
        CREATE USER ed@'127.0.0.1' IDENTIFIED VIA ed25519 USING PASSWORD('secret');
        GRANT ALL ON lab.* TO ed@'127.0.0.1'",
        )
        .unwrap();
    let [redis, mysql] = &servers.urls;
    let run = |redis: &str, mysql: &str| {
        Bench::new().run(&format!("run {SMALL} --redis {redis} --mysql {mysql}"))
    };
    let address = mysql.split_once('@').unwrap().1;
    run(redis, &format!("mariadb://ed:secret@{address}?ssl-mode=disabled")).exits(0);
    run(redis, &format!("{mysql}?root_cert_path=ca.pem")).refuses(&["TLS", "root_cert_path"]);
    run(redis, &format!("{mysql}?ssl-mode=required")).refuses(&["TLS", "ssl-mode"]);
    run(&redis.replace("redis:", "rediss:"), mysql).refuses(&["TLS"]);
}

#[test]
fn a_server_that_hangs_or_dies_ends_the_run_and_the_other_is_tidied() {
    let Some(servers) = Servers::start() else { return };
    let (code, said) = servers.disturb("STOP", Some(1));
    assert!(code == Some(3) && said.contains("MySQL") && said.contains("no answer"), "{said}");
    assert!(said.contains("could not remove the table") && servers.redis::<u64>("DBSIZE") == 0);

    signal("CONT", &servers.pids[1]);
    let (code, said) = servers.disturb("KILL", Some(0));
    assert!(code == Some(3) && said.contains("Redis"), "{said}");
    assert!(servers.mysql("SHOW TABLES").len() <= 1, "only the first run may have left its table");
    Bench::new().run(&format!("run {SMALL} {}", servers.flags())).exits(3);
}
