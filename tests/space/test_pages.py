"""Every page, in Chromium."""

import base64
import csv
import hashlib
import json
import re
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from itsdangerous import TimestampSigner
from playwright.sync_api import expect

from audioeval import load_benchmark, score
from audioeval.publishing.pushing import push
from audioeval.space import library, routes
from audioeval.space.board import Board
from support.benchmarks import write_tone
from support.boards import edit_record, edit_rows, save_answers
from support.files import write_jsonl
from support.layouts import mmar

HOSTILE = '=<img src=x onerror=alert(1)>"><script>alert(2)</script>{{7*7}}${7*7}[a](http://example.invalid)'


@pytest.fixture
def demo_runs(out):
    save_answers(out, "keen", 45)
    save_answers(out, "keen", 21, settings={"control": "silence"})
    save_answers(out, "mumbler", 24, rest=lambda item: "Hard to say.")
    save_answers(out, "deaf", 6)
    save_answers(out, "hasty", 4, limit=4)
    return out


def names(page):
    return page.locator(".line .model a")


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    expect(page.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")


def downloaded_rows(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def play_first_clip(page):
    page.locator("audio").first.evaluate("audio => audio.play()")
    page.wait_for_function("document.querySelector('audio').currentTime > 0")


def test_the_leaderboard_ranks_sorts_searches_downloads_and_links(demo_runs, serve, page):
    (save_answers(demo_runs, "broken", 1) / "run.json").write_text("{")
    page.goto(serve(demo_runs))
    expect(names(page)).to_have_text(["keen", "mumbler", "deaf", "hasty"])
    expect(page.locator(".line .rank")).to_have_text([re.compile(text) for text in (r"1\s+1", r"2\s+2", r"3\s+3", "–")])
    expect(page.locator(".line").first).to_contain_text(re.compile(r"93\.8\s+\[7\d\.\d, 9\d\.\d\].*\+50\.0", re.DOTALL))
    expect(page.locator(".main.best b")).to_have_text("93.8")
    expect(page.locator("tfoot .main")).to_have_text("37.5")
    expect(page.locator(".refusals")).to_contain_text("results/broken/demo")

    page.get_by_role("link", name="Unparsed").click()
    expect(names(page)).to_have_text(["mumbler", "keen", "deaf", "hasty"])
    page.get_by_role("link", name="Unparsed").click()
    expect(names(page)).to_have_text(["keen", "deaf", "mumbler", "hasty"])
    page.go_back()
    expect(names(page).first).to_have_text("mumbler")
    page.get_by_label("Show").select_option("ranked")
    expect(names(page)).to_have_count(3)
    page.get_by_label("Search").press_sequentially("DEA")
    expect(names(page)).to_have_text(["deaf"])
    expect(page.get_by_label("Search")).to_be_focused()
    expect(page.locator(".best")).to_have_count(0)

    page.wait_for_url(re.compile("q=DEA"))
    page.reload()
    expect(names(page)).to_have_text(["deaf"])
    [row] = downloaded_rows(page)
    assert (row["rank"], row["model"], row["Accuracy"], row["Unparsed"]) == ("3", "deaf", "12.5", "0.0")

    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".line .main b")).to_have_text(["93.8", "50.0", "12.5"])
    expect(page.locator(".bar s")).to_have_count(0)  # An overall score has no chance level to draw.
    open_tab(page, "About")
    expect(page.locator(".listing dt", has_text=re.compile(r"^\s*(mmau|weighted_f1)"))).to_have_count(2)


def test_compare_leads_to_the_items_which_filter_and_play(demo_runs, serve, page):
    page.goto(serve(demo_runs))
    page.get_by_label("Tick keen").check()
    page.get_by_label("Tick mumbler").check()
    page.get_by_role("button", name="Compare ticked").click()
    expect(page.locator(".gap .name bdi")).to_have_text(["All items", "multiple choice", "yes/no"])
    expect(page.locator(".gap.whole .figures")).to_contain_text(re.compile(r"A\s*−\s*B\s+\+43\.8"))
    expect(page.locator(".confusion").nth(1)).to_contain_text("unparsed")
    assert sum(map(int, page.locator(".confusion").first.locator("td.right").all_inner_texts())) == 45
    page.get_by_label("Model C").select_option("hasty")
    expect(page.locator(".notice")).to_contain_text("Only 4 of 48 items")
    page.get_by_label("Model C").select_option("")

    page.get_by_role("link", name="Go through all 24").click()
    expect(page.locator(".pager").first).to_contain_text("1–10 of 24")
    page.get_by_role("link", name="Next").first.click()
    expect(page.locator(".pager").first).to_contain_text("11–20 of 24")
    page.get_by_role("link", name="Unparsed").click()
    expect(page.locator(".item").first.locator(".answer").nth(1)).to_contain_text(
        re.compile(r"Unparsed\s+Hard to say\.\s+Read as no answer by the step \w+")
    )
    page.get_by_role("link", name="All 48").click()
    expect(page.locator(".pager").first).to_contain_text("of 48")
    page.get_by_label("Search").fill("train-1-which")
    expect(page.locator(".item h4")).to_have_text(["Where does the next train go?"])
    play_first_clip(page)


def test_transcripts_show_word_differences_and_verdicts_are_labelled(out, tmp_path, serve, page):
    write_tone(tmp_path / "own" / "a.wav")
    row = {"id": "1", "audio": "a.wav", "question": "Transcribe the audio.", "answer": "the cat sat"}
    table = write_jsonl(tmp_path / "own" / "speech.jsonl", [row])
    save_answers(out, "model", 0, load_benchmark(table), rest=lambda item: "The bat sat.")
    edit_record(save_answers(out, "judged", 48), judge="openai:lenient")
    address = serve(out, data=table)
    page.goto(f"{address}?tab=items&benchmark=speech")
    expect(page.locator(".words del")).to_have_text("cat")
    expect(page.locator(".words ins")).to_have_text("bat")
    play_first_clip(page)
    open_tab(page, "Leaderboard")
    page.get_by_role("link", name="demo").click()
    expect(page.locator(".line .tag")).to_have_text(["self-reported judge"])


def test_own_settings_show_in_the_overview_and_on_a_phone(out, serve, page):
    save_answers(out, "coached", 48, settings={"system": "Think hard."})
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{serve(out)}?benchmark=*")
    expect(page.get_by_text("own settings")).to_be_visible()


def test_efficiency_draws_the_front_of_each_hardware(out, serve, page):
    def profile(method, right, latency_s, gib, model="model", hardware="Card", limit=20):
        costs = {"latency_s": latency_s, "peak_memory_bytes": gib * 2**30}
        settings = {"profile": True, "method": method}
        save_answers(out, model, right, None, settings, details=costs, runtime={"hardware": hardware}, limit=limit)

    profile(None, 20, 2.0, 8)
    profile("frame:0.5", 18, 1.0, 9)
    profile("random:0.5", 10, 1.5, 4)
    profile("dart:0.5", 5, 0.1, 1, limit=5)
    profile(None, 20, 30.0, 8, model="other", hardware="Chip")
    save_answers(out, "model", 3, settings={"control": "silence"})
    page.goto(f"{serve(out)}?tab=efficiency")
    expect(page.locator(".heading")).to_contain_text("self-reported")
    expect(page.locator(".contest h3")).to_have_text(["A sample of 20 items", "A sample of 5 items"])
    contest = page.locator(".contest").first
    expect(contest.locator(".method")).to_have_text(["vanilla", "frame:0.5", "random:0.5"])
    expect(page.locator(".speedup")).to_have_text(["1.00×", "2.00×", "1.33×", "–"])
    expect(contest.locator(".scatter").first.locator(".front")).to_have_text(["1", "2"])
    expect(contest.locator(".scatter").last.locator(".front")).to_have_text(["1", "3"])
    page.get_by_label("Hardware").select_option("Chip")
    expect(page.locator(".line .model")).to_have_text(["other"])


def test_a_large_benchmark_is_downloaded_on_request_and_then_checks_and_plays(
    out, tmp_path, hub, serve, page, monkeypatch
):
    mmar.serve(hub)
    monkeypatch.setattr(library, "MOST_UNASKED_BYTES", 100)
    save_answers(out, "model", 8, load_benchmark("mmar", mmar.write_copy(tmp_path / "copy")))
    page.goto(serve(out))
    expect(page.locator(".line .tag")).to_have_text(["unchecked", "partial"])
    page.get_by_role("button", name="Download it to the server").click()
    expect(page.locator(".line .tag")).to_have_text(["partial"])
    expect(page.locator(".page:not([data-busy])")).to_be_visible()
    open_tab(page, "Items")
    play_first_clip(page)


def test_submitted_text_stays_text_on_every_page_at_phone_width(out, tmp_path, serve, page):
    record = {"question": HOSTILE, "choices": [HOSTILE, "b"], "answer": HOSTILE}
    rows = [{"id": f"{HOSTILE}{at}", "model_output": HOSTILE, HOSTILE: f"{HOSTILE}{at}", **record} for at in "12"]
    for model in (HOSTILE, "plain"):
        [result] = score(write_jsonl(tmp_path / "file.jsonl", rows), model=model, out=out)
    edit_rows(out / "plain" / "custom", lambda rows: [row | {"response": f"b {HOSTILE}"} for row in rows])
    edit_record(save_answers(out, "refused", 1), rules=HOSTILE)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(serve(out))
    expect(names(page).first).to_have_text(HOSTILE)
    assert result["groups"][HOSTILE]
    cells = [cell for row in downloaded_rows(page) for cell in (*row, *row.values())]
    assert f"'{HOSTILE}" in cells
    assert not any(cell.startswith("=") for cell in cells)
    for tab in ("Compare", "Items", "Leaderboard"):
        open_tab(page, tab)
        expect(page.locator("#board")).to_contain_text(HOSTILE)
        expect(page.locator("#board :is(img, script, a[href^=http])")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_an_upload_is_scored_and_arrives_as_a_pull_request(demo_runs, tmp_path, hub, serve, page, monkeypatch):
    hub.users["hf_owner"] = "owner"
    push(demo_runs, "owner/results", public=True, token="hf_owner")
    results = hub.repos["datasets/owner/results"]
    answers = [{"id": item.id, "response": item.reference} for item in load_benchmark("demo")]
    page.goto(f"{serve('owner/results')}?tab=submit")
    expect(page.locator("form")).to_contain_text("The limit is 50 MB")
    page.get_by_label("Model").fill("newcomer")
    page.get_by_label("Benchmark").select_option("demo")
    for rows, outcome in (([{"id": "other", "response": "a"}], "1 id that demo lacks"), (answers, "100.0")):
        page.get_by_label("Upload").set_input_files(write_jsonl(tmp_path / "mine.jsonl", rows))
        page.get_by_role("button", name="Check and score").click()
        expect(page.locator("#checked")).to_contain_text(outcome)
    assert results.pulls == []

    page.get_by_role("button", name="Open a pull request").click()
    expect(page.get_by_role("link", name="See it on the Hub")).to_have_attribute("href", re.compile("/discussions/1$"))
    [pull] = results.pulls
    assert pull.author == "tester"
    assert json.loads(pull.changes["newcomer/demo/run.json"])["model"] == "newcomer"
    results.merge(1)
    assert Board(["owner/results"]).refresh().standings["demo"].first.name == "newcomer"


def test_on_a_space_the_pull_request_needs_the_visitors_login(out, hub, serve, page, monkeypatch):
    """The visitor gets the cookie that Gradio would set after the Hub's sign-in, signed with this Space's secret."""
    monkeypatch.setenv("SYSTEM", "spaces")
    monkeypatch.setenv("SPACE_ID", "tester/board")
    settings = {"OAUTH_CLIENT_ID": "id", "OAUTH_CLIENT_SECRET": "secret", "OAUTH_SCOPES": "openid"}
    for name, value in (settings | {"OPENID_PROVIDER_URL": hub.url}).items():
        monkeypatch.setattr(f"gradio.oauth.{name}", value)
    # On a Space, Gradio starts a reloader that only the Hub has, and its page asks for the Hub's own title bar.
    monkeypatch.setattr("gradio.http_server.watchfn_spaces", lambda reloader: None)
    page.route(re.compile("^https:"), lambda route: route.abort())
    hub.users["hf_visitor"] = "visitor"
    results, folder = hub.add_dataset("tester/results", {}), save_answers(out, "mine", 48)
    address = serve("tester/results")

    def submit():
        page.goto(f"{address}?tab=submit")
        page.get_by_label("Upload").set_input_files(list(folder.iterdir()))
        page.get_by_role("button", name="Check and score").click()
        page.get_by_role("button", name="Open a pull request").click()

    submit()
    expect(page.locator("#proposed")).to_contain_text("Sign in with Hugging Face")
    expect(page.get_by_role("button", name="Sign in with Hugging Face")).to_be_visible()
    assert results.pulls == []
    session = {"oauth_info": {"access_token": "hf_visitor", "userinfo": {"preferred_username": "visitor"}}}
    signer = TimestampSigner(hashlib.sha256(b"secret-v4").hexdigest())
    cookie = signer.sign(base64.b64encode(json.dumps(session).encode())).decode()
    page.context.add_cookies([{"name": "session", "value": cookie, "url": address}])
    submit()
    expect(page.locator("#proposed")).to_contain_text("Your pull request is open")
    assert [pull.author for pull in results.pulls] == ["visitor"]


def test_an_empty_board_says_how_to_get_results_on_every_page(out, serve, page):
    page.goto(serve(out))
    for tab in ("Items", "Compare", "Leaderboard"):
        open_tab(page, tab)
        expect(page.locator(".empty")).to_contain_text("audioeval demo")
    open_tab(page, "Efficiency")
    expect(page.locator(".empty")).to_contain_text("audioeval profile")


def status(address, path, data=None, **headers):
    try:
        return urlopen(Request(f"{address}board/{path}", data, headers)).status
    except HTTPError as error:
        return error.code


def test_unencodable_or_endless_text_spoils_no_page(demo_runs, serve):
    costs = {"latency_s": 1, "peak_memory_bytes": 1}
    edit_record(
        save_answers(demo_runs, "timed", 4, settings={"profile": True}, details=costs), runtime={"hardware": "\ud800"}
    )
    edit_record(save_answers(demo_runs, "lone", 4), model="\ud800")
    edit_record(save_answers(demo_runs, "wordy", 4), judge="x" * 10**6)
    edit_rows(save_answers(demo_runs, "failed", 4), lambda rows: [rows[0] | {"response": None, "error": "x" * 10**6}])
    address = serve(demo_runs)
    for tab in routes.PAGES:
        assert len(urlopen(f"{address}board/view?tab={tab}&model=failed").read()) < 200_000
    assert status(address, "table.csv") == 200


def test_the_routes_refuse_what_the_page_would_never_ask(demo_runs, serve, monkeypatch):
    monkeypatch.setattr(routes, "MOST_UPLOAD_BYTES", -routes._FORM_BYTES + 10)
    address = serve(demo_runs)
    assert status(address, "audio?benchmark=demo&id=train-1-which", Range="bytes=0-9") == 206
    assert status(address, "audio?benchmark=demo&id=../questions.jsonl") == 404
    assert status(address, "audio?benchmark=demo&id=train-1-which&clip=7") == 404
    assert status(address, "check", b"x" * 11) == 413
    assert status(address, "propose", b"ticket=a", **{"Sec-Fetch-Site": "cross-site"}) == 403
    assert status(address, "view", Host="elsewhere.invalid") == 400
    for tab in routes.PAGES:
        assert status(address, f"view?tab={tab}&benchmark=x&model=x&by=x&sort=x&start=99999&group=x&self=x") == 200


def test_gradios_route_for_files_and_urls_is_closed(out, hub, serve):
    with pytest.raises(HTTPError, match="410"):
        urlopen(f"{serve(out)}gradio_api/file={hub.url}/anything")
