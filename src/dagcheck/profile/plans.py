"""What the worker for one DAG folder is told."""

from __future__ import annotations

import os
from pathlib import Path

from dagcheck.findings import Report
from dagcheck.profile.results import Options
from dagcheck.profile.selection import units_in
from dagcheck.profile.sites import sites_of
from dagcheck.profile.worker.protocol import Check, Plan
from dagcheck.project.types import DagFolder


def plan_for(root: Path, folder: DagFolder, options: Options, copy_of: Path | None = None) -> Plan:
    return Plan(
        root=str(root),
        scratch="",
        deployed_at={
            m.target: os.path.normpath(root / m.source) for m in folder.mounts if not os.path.lexists(m.target)
        },
        packages={name: os.path.normpath(root / path) for name, path in folder.packages},
        import_roots=[os.path.normpath(root / each) for each in folder.import_roots],
        copy_of=str(copy_of) if copy_of else None,
        variables=dict(options.variables),
        live=options.live,
        fork=options.fork,
        jobs=options.jobs,
        timeout=options.timeout,
    )


def check_for(folder: DagFolder, report: Report) -> Check:
    return Check(
        neighbours=units_in(folder, report),
        dag_files=report.dag_files,
        sites=sites_of(report),
        secrets=sorted(report.secrets),
    )
