//! The machine's cores, memory and CPU model.

use std::num::NonZeroUsize;

use sysinfo::{CpuRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::record::Machine;

pub(super) fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// The memory that is free for this process, which in a container is less than the host has.
pub(super) fn available_memory() -> u64 {
    // A system that cannot say sets no budget; an allocation that fails is still an error.
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory();
    let limits = sysinfo::get_current_pid().ok().and_then(|pid| {
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[pid]),
            false,
            ProcessRefreshKind::nothing(),
        );
        system.process(pid)?.cgroup_limits()
    });
    // The group's own "free" counts page cache as used, though the kernel would give that up.
    let in_group = limits.map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(in_group)
}

pub(super) fn describe() -> Machine {
    let cpu = System::new().ok().and_then(|mut system| {
        system.refresh_cpu_list(CpuRefreshKind::nothing());
        Some(system.cpus().first()?.brand().trim().to_owned())
    });
    Machine { cpu: cpu.unwrap_or_default(), cores: cores().get() }
}

pub(crate) fn resident_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    let pid = sysinfo::get_current_pid().ok()?;
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory);
    Some(system.process(pid)?.memory())
}
