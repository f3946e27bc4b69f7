//! `show processes memory`, by process id, and `show processes memory sorted`, by name.

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let is_sorted = input.argument("sorted").is_some();
    for line in input.lines() {
        scan!(match line as m {
            "{pid:int} {tty:int} {allocated:int} {freed:int} {holding:int} {getbufs:int} {retbufs:int} {_process...}" =>
            {
                if is_sorted {
                    tree.at("per_process_memory").at(m.get("_process")).fill(&m);
                } else {
                    let process = tree.at("pid").at(m.get("pid")).at("index").next_numbered();
                    process.with(&m).set("process", m.get("_process"));
                }
            }
            "<Processor{_pool=processor_pool}|reserve P{_pool=reserve_p_pool}|lsmpi_io{_pool=lsmi_io_pool}> Pool Total: {total:int} Used: {used:int} Free: {free:int}" =>
                tree.at(m.get("_pool")).fill(&m),
            "{...} Pool Total: {:int} Used: {:int} Free: {:int}"
            | "PID TTY Allocated Freed Holding Getbufs Retbufs Process"
            | "{:int} Total" => {}
        });
    }
    tree.finish()
}
