from navstudy.management.commands import serve
from navstudy.management.progress import progress_bar
from navstudy.management.site import sign_in_url, site_url
from navstudy.services.studies.demo import ensure_demo


class Command(serve.Command):
    help = "Run the site with two ready studies in the demo house."

    def introduce(self, port: int) -> None:
        with progress_bar("Preparing the demo house") as progress:
            study, researcher = ensure_demo(progress)
        self.stdout.write(f"\n  Participant link:    {site_url(port)}/s/{study.slug}/")
        self.stdout.write(f"  Researcher sign-in:  {sign_in_url(researcher, port)}")
        self.stdout.write("\n  The sign-in link works once. Press Ctrl+C to stop.\n\n")
