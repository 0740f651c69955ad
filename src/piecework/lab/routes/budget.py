"""What a text or a log costs on chosen models."""

from importlib.resources import files
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from piecework.analysis.budget.results import Accuracy
from piecework.errors import InputError, NotFoundError, worded
from piecework.lab import limits
from piecework.lab.errors import as_field
from piecework.lab.fields import Text
from piecework.lab.outline import Outline, outline
from piecework.lab.pricing import Choice, priced
from piecework.lab.workspace import WorkspaceDep
from piecework.report.budget import budget_report, dollars

router = APIRouter(tags=["budget"])

Count = Annotated[int, Field(ge=0, le=10**9)]


class Traffic(BaseModel):
    text: Text
    kind: Literal["text", "log"] = Field("text", description="A text is one request, even if it is JSON.")
    models: list[Choice] = Field(min_length=1, max_length=limits.BUDGET_MODELS)
    requests_per_day: Count | None = None
    reserve_output: Count = 0
    assume_output: Count | None = None
    tokens_per_second: float | None = Field(None, ge=0.01, le=10**6)


class Bill(BaseModel):
    name: str
    accuracy: Accuracy
    reason: str
    stand_in: str | None
    download: str | None = Field(description="A tokenizer that would count it better, once downloaded.")
    cost: str
    monthly: str | None = Field(description="For 30 days of `requests_per_day`.")
    input_tokens: int | None
    output_tokens: int | None
    price_in: float | None
    price_out: float | None
    context: int | None
    fullest: int = Field(description="The largest request's tokens, with the reserved output.")
    overflowing: int | None


class Bills(BaseModel):
    requests: int
    models: list[Bill]
    report: Outline


class ExampleLog(BaseModel):
    text: str


@router.post("/budget")
def price_traffic(traffic: Traffic, workspace: WorkspaceDep) -> Bills:
    """It downloads nothing. A model whose tokenizer is not at hand gets a stand-in, and is an estimate."""
    limits.check_text(traffic.text)
    source = {"texts": traffic.text} if traffic.kind == "log" else {"records": [traffic.text]}
    plan = traffic.model_dump(exclude={"text", "kind", "models"})
    try:
        result, counters = priced(workspace, traffic.models, **source, **plan)
    except NotFoundError as error:  # a model's name, which is no resource of the lab's
        raise InputError(error.message) from error
    bills = [
        Bill(
            name=model.name,
            accuracy=model.accuracy,
            reason=worded(model.reason, as_field),
            stand_in=stand_in,
            download=download,
            cost=dollars(model.cost_usd),
            monthly=None if model.cost_per_month_usd is None else dollars(model.cost_per_month_usd),
            input_tokens=model.input_tokens,
            output_tokens=model.output_tokens,
            price_in=None if model.rates.input is None else float(model.rates.input),
            price_out=None if model.rates.output is None else float(model.rates.output),
            context=model.context,
            fullest=(model.max_tokens or 0) + result.reserve_output,
            overflowing=model.overflowing,
        )
        for model, (stand_in, download) in zip(result.models, counters, strict=True)
    ]
    return Bills(requests=result.requests, models=bills, report=outline(budget_report(result)))


@router.get("/budget/example")
def example_log() -> ExampleLog:
    """Model-written requests to a shop's support assistant."""
    return ExampleLog(text=files("piecework.lab").joinpath("data/requests.jsonl").read_text("utf-8"))
