"""A W&B workspace for claimlab's sweeps, as code."""

from typing import Any

from claimlab.records import ClaimlabError

# wandb-workspaces takes a dot for nesting, so the keys that it plots are logged a second time without one.
AXES = {
    key.replace(".", "_"): key
    for key in ("encoder.model", "optimizer.lr", "trainer.max_epochs", "blend.weight", "seed")
}


def dashboard(entity: str, project: str) -> Any:
    try:
        from wandb_workspaces import workspaces
        from wandb_workspaces.reports import v2 as panels
    except ModuleNotFoundError:
        raise ClaimlabError("The dashboard needs its extra: pip install '.[dashboard]'.") from None
    columns: list[Any] = [*map(panels.Config, AXES), panels.SummaryMetric("score")]
    comparison = [
        panels.ParallelCoordinatesPlot(columns=[panels.ParallelCoordinatesPlotColumn(one) for one in columns]),
        panels.BarPlot(title="Score and its 95% interval", metrics=["score_low", "score", "score_high"]),
        panels.ScatterPlot(title="Score against training time", x="training_seconds", y="score"),
    ]
    curves = [
        panels.LinePlot(title=name, x="encoder/fold0/step", y=[f"encoder/fold0/{name}"])
        for name in ("train_loss", "val_loss", "val_f1", "lr")
    ]
    sections: dict[str, Any] = {"Trials": comparison, "Learning curves": curves}
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name="claimlab",
        sections=[workspaces.Section(name=name, panels=shown, is_open=True) for name, shown in sections.items()],
    )
