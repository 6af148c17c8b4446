import socket
import subprocess

from tests.support.commands import Site, wait_for
from tests.support.servers import free_port, program

# After every transaction it forgets the session, as if the next had been given another connection.
SETTINGS = """[databases]
postgres = host=127.0.0.1 port={postgres} user=navstudy
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_reset_query_always = 1
"""


def test_a_study_is_run_exported_and_analysed_through_pgbouncers_transaction_mode(on_postgres):
    postgres, port = on_postgres.postgres, free_port()
    (postgres.folder / "pgbouncer.ini").write_text(SETTINGS.format(postgres=postgres.port, port=port))
    command = [program("pgbouncer"), "--quiet", "pgbouncer.ini"]
    with subprocess.Popen(command, cwd=postgres.folder, user=postgres.user) as pooler:
        try:
            wait_for(lambda: answers(port))
            on_postgres.env["DATABASE_URL"] = f"postgres://navstudy@127.0.0.1:{port}/postgres"
            with Site("serve", "--no-worker", **on_postgres.env) as site, on_postgres.crowd(site, size=3):
                pass  # the crowd's last step compares the export with what was sent
            assert "Trials: 3." in on_postgres.run("analyze", "crowd").stdout
        finally:
            pooler.terminate()


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
