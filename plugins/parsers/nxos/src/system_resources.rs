//! `show system resources`

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines() {
        scan!(match line as m {
            "Load average< >: 1 minute: {load_avg_1min:float} 5 minutes: {load_avg_5min:float} 15 minutes: {load_avg_15min:float}" =>
                tree.at("load_avg").fill(&m),
            "Processes< >: {processes_total:int} total, {processes_running:int} running" =>
                tree.at("processes").fill(&m),
            "CPU<{_cpu:digits}> states< >: {cpu_state_user:float}% user, {cpu_state_kernel:float}% kernel, {cpu_state_idle:float}% idle" =>
            {
                let all = tree.at("cpu_state");
                m.find("_cpu").map_or(all, |cpu| all.at("cpus").at(cpu)).fill(&m);
            }
            "Memory usage< >: {memory_usage_total_kb:int}K total, {memory_usage_used_kb:int}K used, {memory_usage_free_kb:int}K free" =>
                tree.at("memory_usage").fill(&m),
            "Kernel vmalloc< >: {kernel_vmalloc_total_kb:int}K total, {kernel_vmalloc_free_kb:int}K free"
            | "Kernel buffers< >: {kernel_buffers_kb:int}K Used"
            | "Kernel cached< >: {kernel_cached_kb:int}K Used" => tree.at("kernel").fill(&m),
            "Current memory status< >: {current_memory_status}" => tree.root().fill(&m),
        });
    }
    tree.finish()
}
