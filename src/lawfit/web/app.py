"""The routes. Requests carry a table's bytes and form fields, never a path or a URL."""

from __future__ import annotations

import json
import logging
import re
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from lawfit.errors import InputError
from lawfit.fitting import compare, fit
from lawfit.formula import FormulaError
from lawfit.table import read
from lawfit.web import downloads, forms
from lawfit.web.guard import Guard
from lawfit.web.recipes import find_recipe, fit_recipe
from lawfit.web.searches import Event, Search
from lawfit.web.sessions import Session, Sessions
from lawfit.web.tables import examples_folder, offer
from lawfit.web.views import STATIC, View, render

T = TypeVar("T")

LARGEST_UPLOAD = 200_000_000
LARGEST_FORM = 1_000_000
MOST_SEARCHES = 2
MOST_JOBS = 4  # Tables being read and forms being fitted


def make_app() -> Starlette:
    formula = "/tables/{table}/results/{result}/{index:int}"
    routes = [
        Route("/", page),
        Mount("/static", StaticFiles(directory=STATIC)),
        Mount("/examples", StaticFiles(directory=examples_folder(), check_dir=False)),
        Route("/tables", upload, methods=["POST"]),
        Route("/tables/{table}/close", close, methods=["POST"]),
        Route("/tables/{table}/find", search, methods=["POST"]),
        Route("/tables/{table}/stop", stop, methods=["POST"]),
        Route("/tables/{table}/fit", fit_forms, methods=["POST"]),
        Route(formula, inspect),
        Route(formula + "/predict", predict, methods=["POST"]),
        Route(formula + "/{file}", download),
    ]
    handlers: dict[Any, Any] = dict.fromkeys((InputError, HTTPException, Exception), _refuse)
    app = Starlette(routes=routes, middleware=[Middleware(Guard)], exception_handlers=handlers)
    app.state.sessions = Sessions()
    app.state.searches = threading.BoundedSemaphore(MOST_SEARCHES)
    app.state.jobs = threading.BoundedSemaphore(MOST_JOBS)
    return app


def page(request: Request) -> Response:
    examples = sorted(path.stem for path in examples_folder().glob("*.csv"))
    return HTMLResponse(render("page.html", examples=examples, limit=LARGEST_UPLOAD))


async def upload(request: Request) -> Response:
    data = await _body(request, LARGEST_UPLOAD)
    file = re.split(r"[/\\]", request.query_params.get("name", ""))[-1] or "table.csv"
    reading = forms.reading_options(request.query_params)
    table = await _job(request, lambda: read(data, name=file, **reading))
    shown = await _job(request, lambda: offer(table, file))
    key = request.app.state.sessions.open(Session(table, file, reading))
    return JSONResponse({"address": f"/tables/{key}", **shown})


async def close(request: Request) -> Response:
    request.app.state.sessions.close(request.path_params["table"])
    return JSONResponse({})


async def stop(request: Request) -> Response:
    _session(request).stop.set()
    return JSONResponse({})


async def search(request: Request) -> Response:
    """One JSON event a line. The search ends if the tab goes away, which closes this response."""
    session, searches = _session(request), request.app.state.searches
    target, options = forms.find_options(await _fields(request))
    running = Search(session.table, target, options)
    session.stop.set()
    session.stop = running.stop

    async def events() -> AsyncIterator[Event]:
        _take(searches, f"{MOST_SEARCHES} searches are running. Stop one, or wait for it.")
        running.start(searches.release)
        async with aclosing(running.events()) as progress:
            async for event in progress:
                yield event
        found = running.outcome.result()
        key = session.keep(
            found, find_recipe(session.file, session.reading, target, options, found)
        )
        yield await run_in_threadpool(_shown, request, session, key)

    async def lines() -> AsyncIterator[str]:
        try:
            async for event in events():
                yield json.dumps(event) + "\n"
        except Exception as error:
            if not isinstance(error, InputError | HTTPException):
                logging.getLogger("lawfit").exception("The search failed")
            yield json.dumps(_problem(error)) + "\n"
        finally:
            running.stop.set()

    return StreamingResponse(lines(), media_type="application/x-ndjson")


async def fit_forms(request: Request) -> Response:
    session = _session(request)
    texts, options = forms.fit_options(await _fields(request))

    def work() -> Event:
        table = session.table
        result = compare(texts, table, **options) if texts[1:] else fit(texts[0], table, **options)
        key = session.keep(result, fit_recipe(session.file, session.reading, texts, options))
        return _shown(request, session, key)

    return JSONResponse(await _job(request, work))


async def inspect(request: Request) -> Response:
    key, index = request.path_params["result"], request.path_params["index"]
    return JSONResponse(await run_in_threadpool(_shown, request, _session(request), key, index))


async def predict(request: Request) -> Response:
    result, _ = _session(request).result(request.path_params["result"])
    chosen = View(result, request.path_params["index"]).fit
    text = await run_in_threadpool(downloads.prediction, chosen, await _fields(request))
    return JSONResponse({"text": text})


async def download(request: Request) -> Response:
    result, recipe = _session(request).result(request.path_params["result"])
    index, file = request.path_params["index"], request.path_params["file"]
    return await run_in_threadpool(downloads.download, result, index, recipe, file)


def _shown(request: Request, session: Session, key: str, index: int | None = None) -> Event:
    result, recipe = session.result(key)
    view = View(result, index)
    address = f"/tables/{request.path_params['table']}/results/{key}"
    figures = {name: f"{address}/{view.selected}/{name}.svg" for name in view.figures()}
    return {
        "result": render("result.html", view=view, figures=figures, recipe=recipe, address=address)
    }


def _session(request: Request) -> Session:
    sessions: Sessions = request.app.state.sessions
    return sessions.get(request.path_params["table"])


async def _job(request: Request, work: Callable[[], T]) -> T:
    _take(request.app.state.jobs, "The server is busy with other tabs. Try again in a moment.")
    try:
        return await run_in_threadpool(work)
    finally:
        request.app.state.jobs.release()


def _take(places: threading.Semaphore, refusal: str) -> None:
    if not places.acquire(blocking=False):
        raise HTTPException(429, refusal)


async def _fields(request: Request) -> QueryParams:
    return QueryParams(await _body(request, LARGEST_FORM))


async def _body(request: Request, limit: int) -> bytes:
    refusal = HTTPException(413, f"The page takes up to {limit / 1e6:g} MB. Use the command line.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit:
            raise refusal
    return b"".join(chunks)


def _problem(error: Exception) -> Event:
    if isinstance(error, FormulaError) and error.text:
        end = error.position + max(error.length, 1)
        parts = error.text[: error.position], error.text[error.position : end], error.text[end:]
        return {"error": error.reason, "place": parts}
    if isinstance(error, HTTPException):
        return {"error": error.detail}
    unexpected = "Something failed inside lawfit. The terminal that runs it has the details."
    return {"error": str(error) if isinstance(error, InputError) else unexpected}


def _refuse(request: Request, error: Exception) -> Response:
    status = 400 if isinstance(error, InputError) else getattr(error, "status_code", 500)
    return JSONResponse(_problem(error), status)
