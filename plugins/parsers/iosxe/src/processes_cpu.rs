//! `show processes cpu`

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines() {
        scan!(match line as m {
            "{pid:int} {runtime:int} {invoked:int} {usecs:int} {five_sec_cpu:float}<%> {one_min_cpu:float}<%> {five_min_cpu:float}<%> {tty:int} {process...}" =>
            {
                tree.at("sort").next_numbered().fill(&m);
                let is_zero =
                    |name: &&str| m.get(name).bytes().all(|byte| matches!(byte, b'0' | b'.'));
                let is_idle = ["five_sec_cpu", "one_min_cpu", "five_min_cpu"].iter().all(is_zero);
                tree.root()
                    .list(if is_idle { "zero_cpu_processes" } else { "nonzero_cpu_processes" })
                    .push(m.get("process"));
            }
            "<Core {_core...}: >CPU utilization for five seconds: {five_sec_cpu_total:int}%</{five_sec_cpu_interrupts:int}%>; one minute: {one_min_cpu:int}%; five minutes: {five_min_cpu:int}%" =>
                m.find("_core").map_or(tree.root(), |core| tree.at("core").at(core)).fill(&m),
            "PID Runtime(<ms|uS>) Invoked uSecs 5Sec 1Min 5Min TTY Process"
            | "This command only shows processes inside the IOS daemon."
            | "Please use 'show processes cpu platform{*}"
            | "to show processes from the underlying operating system." => {}
        });
    }
    tree.finish()
}
