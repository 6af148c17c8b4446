import re
import time
from urllib.parse import urlsplit

import pytest

from navcore.errors import InputError
from navstudy.models import Credential, Job, Participant, Study
from navstudy.recruitment import platform_of, prolific_signature
from navstudy.services.pay import credentials
from navstudy.services.pay.credit import grant_credit, uncredited
from tests.support.exports import exported
from tests.support.factories import complete, join, make_researcher, make_study
from tests.support.platforms import FAULTS, KEYS, STUDY_ID, TOKEN, new_key

pytestmark = pytest.mark.usefixtures("db", "platforms")

PROLIFIC = {"platform": "prolific", "prolific_study_id": STUDY_ID}
SONA = {"platform": "sona", "sona_school": "example", "sona_experiment_id": 12}


def consent(client, link):
    """The page that someone is on after agreeing, or where they were stopped."""
    page = client.get(link, follow=True)
    return (
        client.post(page.redirect_chain[-1][0] if page.redirect_chain else link, follow=True)
        if "I agree" in page.text
        else page
    )


@pytest.mark.parametrize(
    ("recruitment", "query", "ids"),
    [
        ({}, "", ("", "")),
        (PROLIFIC, "PROLIFIC_PID=p1&STUDY_ID=s&SESSION_ID=s1", ("p1", "s1")),
        (PROLIFIC | {"id_parameter": "who", "submission_parameter": "visit"}, "WHO=p1&visit=s1", ("p1", "s1")),
        ({"platform": "connect"}, "participantId=C0FFEE&assignmentId=a1&projectId=x", ("C0FFEE", "a1")),
        (SONA, "survey_code=4821", ("4821", "")),
    ],
)
def test_each_platforms_link_says_who_has_come(client_for, recruitment, query, ids):
    study = make_study(recruitment=recruitment)
    assert "Stop here" in consent(client_for(), f"/s/{study.slug}/?{query}").text
    assert study.participants.values_list("external_id", "submission_id").get() == ids


@pytest.mark.parametrize(
    ("recruitment", "query"),
    [
        (PROLIFIC, ""),
        (PROLIFIC, "PROLIFIC_PID={{%PROLIFIC_PID%}}&SESSION_ID={{%SESSION_ID%}}"),
        (PROLIFIC, "PROLIFIC_PID=p1&SESSION_ID=s1%0Aother,99"),
        (SONA, "survey_code=%25SURVEY_CODE%25"),
    ],
)
def test_a_link_that_its_platform_did_not_fill_in_takes_no_slot(client_for, recruitment, query):
    study = make_study(recruitment=recruitment)
    assert "incomplete or has expired" in consent(client_for(), f"/s/{study.slug}/?{query}").text
    assert not study.participants.exists()


@pytest.mark.parametrize(
    ("recruitment", "first", "second", "reopens"),
    [
        (PROLIFIC, "PROLIFIC_PID=p&SESSION_ID=s", "PROLIFIC_PID=p&SESSION_ID=s", True),
        (PROLIFIC, "PROLIFIC_PID=p&SESSION_ID=s", "PROLIFIC_PID=p&SESSION_ID=guess", False),
        (SONA, "survey_code=77", "survey_code=77", False),
    ],
)
def test_a_guessable_link_never_reopens_a_record_in_another_browser(client_for, recruitment, first, second, reopens):
    study, own = make_study(recruitment=recruitment), client_for()
    consent(own, f"/s/{study.slug}/?{first}")
    token = study.participants.get().token
    assert (token in consent(client_for(), f"/s/{study.slug}/?{second}").text) is reopens
    assert token in consent(own, f"/s/{study.slug}/?{first}").text


@pytest.mark.parametrize(
    ("claims", "admitted"),
    [
        ({}, True),
        ({"aud": "{url}?PROLIFIC_PID=x"}, True),
        ({"aud": "http://127.0.0.1/s/another/"}, False),
        ({"sub": "someone-else"}, False),
        ({"iss": "https://elsewhere.example"}, False),
        ({"exp": time.time() - 60}, False),
        ({"prolific": None}, False),
        ({"key": new_key()}, False),
    ],
)
def test_a_signed_entry_admits_only_prolifics_own_signature_for_this_study(client_for, platforms, claims, admitted):
    study = make_study(recruitment=PROLIFIC | {"signed_entry": True})
    url = f"http://127.0.0.1/s/{study.slug}/"
    claims = {name: value.format(url=url) if name == "aud" else value for name, value in claims.items()}
    query = urlsplit(platforms.entry(url, 1, **claims)).query
    for unsigned in (query.partition("&prolific_token")[0], "verified=forged"):
        assert consent(client_for(), f"/s/{study.slug}/?{unsigned}").status_code == 400
    consent(client_for(), f"/s/{study.slug}/?{query}")
    assert list(study.participants.values_list("external_id", flat=True)) == (["pid1"] if admitted else [])


def test_each_exit_leads_back_to_the_platform_with_its_own_code(client_for, platforms):
    prolific = make_study(recruitment=PROLIFIC, codes={"completed": "DONE", "no_consent": "NO", "incompatible": "OLD"})
    pages = {"DONE": f"/p/{complete(join(prolific, 'p', 's')).token}/"}
    pages |= {"NO": f"/s/{prolific.slug}/declined/", "OLD": f"/s/{prolific.slug}/incompatible/"}
    for code, path in pages.items():
        assert f'href="{platforms.url}/submissions/complete?cc={code}"' in client_for().get(path).text
    urls = {"completion_url": "https://connect.example/done", "screen_out_url": "https://connect.example/out"}
    connect = make_study(recruitment={"platform": "connect"} | urls)
    assert urls["completion_url"] in client_for().get(f"/p/{complete(join(connect, 'c')).token}/").text
    assert "connect.example" not in client_for().get(f"/s/{connect.slug}/declined/").text


def test_connects_paid_screen_out_address_is_only_for_screen_outs():
    urls = {
        name: f"https://connect.example/{name}" for name in ("completion_url", "screen_out_url", "failed_check_url")
    }
    platform = platform_of(study := make_study(recruitment={"platform": "connect"} | urls))
    assert {exit: platform.exit_url(exit, code) for exit, code in study.config.codes} == {
        "completed": urls["completion_url"],
        "screened_out": urls["screen_out_url"],
        "failed_check": urls["failed_check_url"],
        "no_consent": None,
        "incompatible": None,
    }


def test_a_signature_admits_only_the_person_whom_it_names(client_for, platforms):
    study = make_study(recruitment=PROLIFIC | {"signed_entry": True})
    link = platforms.entry(f"http://127.0.0.1/s/{study.slug}/", 1).removeprefix("http://127.0.0.1")
    for name in ("pid2", "pid3", "pid1"):
        consent(client_for(), link.replace("PROLIFIC_PID=pid1", f"PROLIFIC_PID={name}"))
    assert list(study.participants.values_list("external_id", flat=True)) == ["pid1"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_key_server_failure_is_logged_and_not_blamed_on_the_participant(
    client_for, platforms, monkeypatch, caplog, fault
):
    for name, value in {"keys": prolific_signature.Keys(), "TIMEOUT_SECONDS": 0.3, "RETRY_SECONDS": 0}.items():
        monkeypatch.setattr(prolific_signature, name, value)
    study = make_study(recruitment=PROLIFIC | {"signed_entry": True})
    first, second = (platforms.entry(f"http://127.0.0.1/s/{study.slug}/", n) for n in range(2))
    platforms.fail(KEYS, fault)
    page = consent(client_for(), first)
    assert (page.status_code, "not your fault" in page.text, "return your submission" in page.text) == (
        503,
        True,
        False,
    )
    assert "key server gave no keys" in caplog.text
    platforms.mend()
    consent(client_for(), first)
    platforms.fail(KEYS, fault)
    monkeypatch.setattr(prolific_signature, "KEPT_SECONDS", 0)
    consent(client_for(), second)  # by the keys that we still have
    assert study.participants.count() == 2


def test_codes_must_differ_and_an_emptied_code_stays(client_for):
    with pytest.raises(InputError, match="codes screened_out: is also the code for “Completed”"):
        make_study(codes={"completed": "SAME", "screened_out": "same"})
    study = make_study(owner=make_researcher(), codes={"completed": "DONE"})
    client, page, form = client_for(study.owner), f"/studies/{study.slug}/recruit/", {"recruitment-currency": "USD"}
    assert "Is also the code for “Completed”" in client.post(page, form | {"codes-no_consent": "DONE"}).text
    assert "stays as it was" in client.post(page, form, follow=True).text
    assert Study.objects.get(id=study.id).config.codes == study.config.codes


def test_a_fault_in_the_settings_is_told_in_words_and_the_token_is_kept(client_for):
    study = make_study(owner=make_researcher(), recruitment=SONA)
    client, address = client_for(study.owner), f"/studies/{study.slug}/recruit/"
    form = {"recruitment-currency": "USD", "recruitment-sona_school": "my.school"}
    page = client.post(address, form | {"token": TOKEN}).text
    assert "Must be letters, digits and hyphens, with no dots." in page
    assert TOKEN not in page
    kept = re.search(r'name="kept_token" value="(.*?)"', page)[1]
    client.post(address, form | {"recruitment-sona_school": "school", "kept_token": kept})
    assert credentials.token_of(study) == TOKEN


def test_a_token_reaches_no_page_export_or_database_row_even_when_the_platform_echoes_it(client_for):
    owner = make_researcher()
    study, client, wrong = make_study(owner=owner, recruitment=PROLIFIC), client_for(owner), "a-mistyped-secret"
    form = {f"recruitment-{key}": value for key, value in (PROLIFIC | {"currency": "GBP"}).items()}
    texts = [client.post(f"/studies/{study.slug}/recruit/", form | {"token": wrong}, follow=True).text]
    texts.append(client.post(f"/studies/{study.slug}/recruit/reconcile/", follow=True).text)
    assert "Prolific refused: Token … is not valid." in texts[-1]
    texts += [client.get(f"/studies/{study.slug}/{page}").text for page in ("design/", "study.toml", "clone/")]
    texts += exported(study, identified=True).values()
    assert wrong not in "".join(texts) + Credential.objects.get(study=study).sealed
    assert credentials.token_of(study) == wrong


def test_sona_credit_is_granted_from_the_server_once_and_a_refusal_can_be_retried(platforms):
    study = make_study(recruitment=SONA)
    credentials.store_token(study, "a-mistyped-secret")
    complete(join(study, "4821"))
    join(study, "99")
    job = study.jobs.get(kind=Job.Kind.GRANT_CREDIT)
    with pytest.raises(InputError, match=r"SONA refused: Invalid token …$"):
        grant_credit(job)
    credentials.store_token(study, TOKEN)
    assert [grant_credit(job), grant_credit(job)] == ["", ""]
    assert platforms.credited == ["4821"]
    assert study.participants.get(status=Participant.Status.COMPLETED).platform_status == "CREDITED"
    study.participants.update(platform_status="")  # as when SONA's answer was lost
    assert (grant_credit(job), uncredited(study).count()) == ("", 0)
    job.delete()
