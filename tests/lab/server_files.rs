//! A file of servers means to hashlab what it means to its program.

use crate::harness::{Bench, Outcome};

fn route(servers: &str, flags: &str) -> Outcome {
    let line = format!("route --set keys.kind=uuids --set n=300 --set servers_file=s {flags}");
    Bench::new().write("s", servers).run(&line).exits(0)
}

#[test]
fn a_list_from_a_spreadsheet_or_a_shell_is_the_plain_list() {
    let plain = route("cache-a:11211 1\ncache-b:11211 2\n", "").stdout;
    for saved in [
        "sep=;\ncache-a:11211;1\ncache-b:11211;2\n",
        "host,port,weight\ncache-a,11211.0,1.0\ncache-b,\"11,211\",2.0\n",
        "  host   | port  | weight\n---------+-------+-------\n cache-a | 11211 |      1\n cache-b | 11211 |      2\n(2 rows)\n",
    ] {
        assert_eq!(route(saved, "").stdout, plain, "{saved}");
    }
    route("10.0.0.1 11211\n10.0.0.2 11212\n", "--set vnodes=1")
        .warns(&["s:1:", "`10.0.0.1:11211`"]);
}

#[test]
fn nginx_files_that_nginx_serves_give_the_routes_of_their_servers() {
    let plain = route("a:80 2\nb:80\n", "--set scheme=nginx").stdout;
    let block = |more: &str| {
        format!(
            "upstream app {{ hash $uri consistent; server a:80 weight=2; server b:80; {more} }}"
        )
    };
    let lua = "location / { content_by_lua_block {\n ngx.say(\"}\", [=[ ]] ' ]=]) -- it's }\n t = {#t} } }";
    for (file, warning) in [
        (format!("http {{\n{}\nserver {{ {lua} }} }}", block("")), ""),
        (format!("http{{{}}}", block("zone server 64k;")), ""),
        (block("server a:80;"), "listed again"),
        (block("server c:80 drain;"), "`drain`"),
        (block("server c:80 backup;"), "refuses `backup` after `hash`"),
        (block("").replace("=2", "=2.0"), "refuses `weight=2.0`"),
        (block("server c:80 weight=20 down;"), "round robin"),
        (
            format!("stream {{ upstream app {{ server x:1; }} }} http {{ {} }}", block("")),
            "`stream/app`",
        ),
    ] {
        let routed = route(&file, "");
        assert_eq!(routed.stdout, plain, "{file}");
        assert!(
            routed.stderr.contains(warning) && routed.stderr.is_empty() == warning.is_empty(),
            "{}",
            routed.stderr
        );
    }
}

/// The number of each key's server. libketama hashes a name just as it is written.
fn owners(servers: &str, flags: &str) -> Vec<bool> {
    route(servers, flags).stdout.lines().map(|line| line.contains("\tb")).collect()
}

#[test]
fn memcached_clients_hash_weights_sockets_and_aliases_as_they_do() {
    let ketama = "--set scheme=ketama";
    let twemproxy = "--set scheme=twemproxy --set hash=md5";
    let as_written = |servers| owners(servers, "--set scheme=libketama");
    assert_eq!(owners("a:11212:3\nb:11211:1\n", ketama), as_written("a:11212 3\nb\n"));
    assert_eq!(owners("/run/mc.sock\nb\n", ketama), as_written("/run/mc.sock:0\nb\n"));
    assert_eq!(owners("/run/mc.sock:1\nb:11211:1\n", twemproxy), as_written("/run/mc.sock:\nb\n"));
    assert_eq!(
        owners("- 10.0.0.1:1:3 a:11211\n- 10.0.0.2:1:1 b\n", twemproxy),
        as_written("a:11211 3\nb\n")
    );
}

#[test]
fn kafkas_partitions_are_their_numbers_in_any_order() {
    let numbered = Bench::new()
        .run("route --set keys.kind=uuids --set n=300 --set scheme=kafka --set servers=12");
    let sorted_as_text = "0\n1\n10\n11\n2\n3\n4\n5\n6\n7\n8\n9\n";
    assert_eq!(route(sorted_as_text, "--set scheme=kafka").stdout, numbered.exits(0).stdout);
    route("1\n2\n3\n", "--set scheme=kafka").warns(&["`1` stands for partition 0"]);
}
