import time
from urllib.parse import urlsplit

import pytest

from navcore.errors import InputError
from navstudy.models import Credential, Job, Participant
from navstudy.services.export import Selection, export_files
from navstudy.services.pay import credentials, submissions
from navstudy.services.pay.credit import grant_credit
from navstudy.services.trials import enrolment
from tests.support.factories import complete, join, make_researcher, make_study
from tests.support.platforms import STUDY_ID, TOKEN, new_key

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
    assert urls["completion_url"] not in (declined := client_for().get(f"/s/{connect.slug}/declined/").text)
    assert urls["screen_out_url"] in declined


def test_reconciling_reads_every_page_and_frees_the_slots_of_returns_and_time_outs(platforms):
    study = make_study(recruitment=PROLIFIC, quota=5)
    credentials.store_token(study, TOKEN)
    people = [join(study, f"pid{n}", f"session{n}") for n in range(5)]
    for person in people[:2]:
        complete(person)
    for n, status in enumerate(["AWAITING REVIEW", "RETURNED", "TIMED-OUT", "SOMETHING NEW"]):
        platforms.submit(n, status)
    platforms.submit("stranger", "AWAITING REVIEW")
    assert submissions.reconcile(study) == ["sessionstranger"]
    assert [(p.platform_status, p.holds_slot, bool(p.exclusion)) for p in study.participants.all()] == [
        ("AWAITING REVIEW", True, False),
        ("RETURNED", False, True),
        ("TIMED-OUT", False, False),
        ("SOMETHING NEW", True, False),
        ("NOT ON PROLIFIC", True, False),
    ]
    assert [join(study, f"new{n}", "s").slot for n in range(2)] == [1, 2]
    assert not enrolment.has_room(study)
    assert complete(people[2]).extra

    assert submissions.approve(study, {person.pseudonym for person in people}, make_researcher()) == 1
    assert [row["id"] for row in platforms.submissions.values() if row["status"] == "APPROVED"] == ["session0"]


def test_the_token_follows_no_link_off_the_api(platforms):
    study = make_study(recruitment=PROLIFIC)
    credentials.store_token(study, TOKEN)
    platforms.next_page = f"{platforms.url}/elsewhere/"
    with pytest.raises(InputError, match="gets no token"):
        submissions.reconcile(study)


def test_a_token_reaches_no_page_export_or_database_row_even_when_the_platform_echoes_it(client_for):
    owner = make_researcher()
    study, client, wrong = make_study(owner=owner, recruitment=PROLIFIC), client_for(owner), "a-mistyped-secret"
    form = {f"recruitment-{key}": value for key, value in (PROLIFIC | {"currency": "GBP"}).items()}
    texts = [client.post(f"/studies/{study.slug}/recruit/", form | {"token": wrong}, follow=True).text]
    texts.append(client.post(f"/studies/{study.slug}/recruit/reconcile/", follow=True).text)
    assert "Prolific refused (401)" in texts[-1]
    texts += [client.get(f"/studies/{study.slug}/{page}").text for page in ("design/", "study.toml", "clone/")]
    texts += [b"".join(chunks).decode() for _, chunks in export_files(Selection(study, identified=True))]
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
    job.delete()
