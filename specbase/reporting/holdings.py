"""What a library holds, on the terminal."""

from specbase.reporting.console import show, show_table
from specbase.store.names import counted, with_unit
from specbase.store.status import FarmPeriod, InstrumentStatus, Status

MOST_ACROSS = 6


def instrument_line(instrument: InstrumentStatus) -> str:
    unit = "(unit unknown)" if instrument.unit == "unknown" else instrument.unit
    return (
        f"{instrument.name}: {counted(instrument.scans, 'scan')}, {counted(instrument.channels, 'channel')}, "
        f"{instrument.first:g}–{instrument.last:g} {unit}, signal {instrument.signal}"
    )


def show_status(status: Status) -> None:
    show(
        f"Revision {status.revision}: {counted(status.samples, 'sample')}, {counted(status.scans, 'scan')}",
        bold=True,
    )
    waiting = {
        "Awaiting chemistry": status.awaiting_chemistry,
        "Awaiting a scan": status.awaiting_scans,
        "Excluded": status.excluded,
    }
    for label, count in waiting.items():
        if count:
            show(f"{label}: {counted(count, 'sample')}")
    for instrument in status.instruments:
        show(f"Instrument {instrument_line(instrument)}", indent=2)
    if status.fields:
        show(f"Fields: {', '.join(status.fields)}", indent=2)
    if status.ranges:
        _show_constituents(status)
    if any(cell.farm or cell.period for cell in status.farm_periods):
        show()
        _show_farm_periods(status.farm_periods)


def _show_constituents(status: Status) -> None:
    show()
    rows = [
        (with_unit(one.name, one.unit), one.n, one.minimum, one.mean, one.maximum, one.sel)
        for one in status.ranges
    ]
    show_table(["constituent", "n", "min", "mean", "max", "SEL"], rows)
    for one in status.ranges:
        if one.formula:
            show(f"{one.name} = {one.formula}", indent=2)
        if one.remarks:
            show(f"{one.name} also has {counted(one.remarks, 'remark')} such as <0.05, not used as values.")


def _show_farm_periods(cells: list[FarmPeriod]) -> None:
    """A table with periods or farms across, or a line per farm if both are too many for that."""
    counts = {(cell.farm or "(no farm)", cell.period or "(no date)"): cell.samples for cell in cells}
    farms, periods = (sorted(set(labels)) for labels in zip(*counts, strict=True))
    if len(periods) <= MOST_ACROSS:
        show_table(["farm", *periods], [(f, *(counts.get((f, p)) for p in periods)) for f in farms])
    elif len(farms) <= MOST_ACROSS and sum(len(farm) + 1 for farm in farms) < 68:
        show_table(["period", *farms], [(p, *(counts.get((f, p)) for f in farms)) for p in periods])
    else:
        by_farm = {f: [f"{p} {counts[f, p]}" for p in periods if (f, p) in counts] for f in farms}
        for farm, listed in by_farm.items():
            show(f"{farm}: {', '.join(listed)}", indent=2)
