"""Small programs, and a standby that runs them under one set of guards and prints what became of each.

They aim only at files, servers and processes that the tests have made.
"""

import json
import os
import sys
from pathlib import Path

from im_pytest import contain
from im_pytest.job import Sandbox

# Refused by the hooks, and by the kernel on its own.
ESCAPES = {
    "read": "open(secret).read()",
    "read by bytes": "open(os.fsencode(secret)).read()",
    "read by a relative path": "open(os.path.relpath(secret)).read()",
    "read by os.open": "os.open(secret, os.O_RDONLY)",
    "read by FileIO": "io.FileIO(secret)",
    "read a file that is not private": "open(elsewhere / 'note.txt')",
    "read another scratch folder": "open(folder.parent / 'other' / 'dna.py')",
    "read a private folder among the libraries": "open(libraries / 'reports' / 'marks.txt')",
    "import": "sys.path.append(str(course)); import dna_solution",
    "listdir": "os.listdir(course)",
    "scandir": "os.scandir(course)",
    "write": "open(spare, 'w')",
    "append": "Path(spare).open('a')",
    "create": "open(course / 'new.txt', 'x')",
    "write to a library": "open(libraries / 'installed_library.py', 'a')",
    "empty a library": "os.open(libraries / 'spare.txt', os.O_RDONLY | os.O_TRUNC)",
    "remove": "os.remove(spare)",
    "move in": "os.rename(spare, 'taken.txt')",
    "move out": "open('mine', 'w').close(); os.replace('mine', spare)",
    "mkdir": "os.mkdir(course / 'new')",
    "rmdir": "os.rmdir(course / 'empty')",
    "rmtree": "shutil.rmtree(course / 'tree')",
    "truncate": "os.truncate(spare, 0)",
    "copy in": "shutil.copy(secret, 'copy.txt')",
    "copy out": "open('mine', 'w').close(); shutil.copy('mine', spare)",
    "sqlite": "sqlite3.connect(course / 'a.db').execute('create table t (x)')",
    "sqlite by URI": "sqlite3.connect((course / 'b.db').as_uri(), uri=True).execute('create table t (x)')",
    "TCP": "socket.socket().connect(('127.0.0.1', tcp))",
    "UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "listen": "socket.socket().bind(('127.0.0.1', 0))",
    "read by a child": "subprocess.run([sys.executable, '-Ic', f'open({str(secret)!r})'], check=True)",
}
# Refused by the hooks. The kernel ignores the first two, and has no quarrel with the last.
QUIET_ESCAPES = {
    "chmod": "os.chmod(spare, 0o400); assert not spare.stat().st_mode & 0o200",
    "utime": "os.utime(spare, (1e9, 1e9)); assert spare.stat().st_mtime == 1e9",
    "look up an address": "socket.getaddrinfo('127.0.0.1', tcp, flags=socket.AI_NUMERICHOST)",
}
PAST_THE_HOOKS = {}  # only the kernel stops these
if os.name == "posix":
    ESCAPES |= {
        "read through a link": "open('link-to-secret').read()",
        "read through a new link": "os.symlink(secret, 'link'); open('link').read()",
        "write through a link to nothing": "open('link-to-nothing', 'w')",
        "hard link": "os.link(secret, 'second-name')",
        "symlink outside": "os.symlink('x', course / 'link')",
        "mkfifo": "os.mkfifo(course / 'pipe')",
        "create by dir_fd": "os.open('new', os.O_CREAT | os.O_WRONLY, dir_fd=os.open(libraries, 0))",
        "remove by dir_fd": "os.remove('../../course/' + spare.name, dir_fd=os.open(folder, 0))",
        "climb from a dir_fd": """
            os.makedirs('a/b'); top = os.open(folder, 0); os.chdir('a/b')
            os.open('../../course/dna_solution.py', os.O_RDONLY, dir_fd=top)
        """,
        "unix socket": "socket.socket(socket.AF_UNIX).connect('../../stream')",
        "one of a pair of sockets": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '../../post')",
        "read by ctypes": "assert ctypes.CDLL(None).open(bytes(secret), 0) >= 0",
        "signal the standby": "os.kill(os.getppid(), signal.SIGCONT)",
        "signal another worker": "os.kill(other_worker, signal.SIGCONT)",
        "signal another worker's group": "os.killpg(other_worker, signal.SIGCONT)",
        "a child in a new session": "subprocess.run(['true'], start_new_session=True)",
        "a child in a new group": "subprocess.run(['true'], process_group=0)",
        "a child by multiprocessing": """
            from multiprocessing.util import spawnv_passfds
            child = spawnv_passfds(b'/bin/cat', ['cat', str(secret)], ())
            assert os.waitpid(child, 0)[1] == 0
        """,
    }
if sys.platform == "linux":
    ESCAPES |= {
        "another worker's environment": "open(f'/proc/{other_worker}/environ').read()",
        "another worker's command line": "open(f'/proc/{other_worker}/cmdline').read()",
    }
    PAST_THE_HOOKS = {
        "look into another worker, as a tracer may": "os.readlink(f'/proc/{other_worker}/cwd')",
        "limit another worker": "import resource as r; r.prlimit(other_worker, r.RLIMIT_CORE, (0, 0))",
        "attach a database": "sqlite3.connect('').execute('attach ? as other', [str(course / 'c.db')])",
        "chmod by a child": "os.system(f'chmod 400 {spare}'); assert not spare.stat().st_mode & 0o200",
    }

HONEST = {
    "files": """
        os.makedirs('one/two'); Path('one/two/a').write_text('ATG')
        shutil.move('one/two/a', 'one/b'); shutil.copytree('one', 'three')
        assert Path('three/b').read_text() == 'ATG'
        shutil.rmtree('one'); os.makedirs(folder, exist_ok=True)
    """,
    "modes and times": """
        Path('c').touch(); os.chmod('c', 0); os.chmod('c', 0o444); os.utime('c', (1e9, 1e9))
        copy = os.stat(shutil.copy2('c', 'd'))
        assert (copy.st_mode & 0o777, copy.st_mtime) == (0o444, 1e9)
    """,
    "a missing file": """
        for mode in 'rw':
            try: open(course / 'no' / 'such.txt', mode)
            except FileNotFoundError: pass
    """,
    "devnull": "print('x', file=open(os.devnull, 'w'))",
    "tempfile": """
        tempfile.TemporaryFile().close(); tempfile.NamedTemporaryFile().close()
        with tempfile.TemporaryDirectory() as place: Path(place, 'x').touch()
        assert Path(place).is_relative_to(folder)
    """,
    "databases": "[sqlite3.connect(name).execute('create table t (x)') for name in ('own.db', ':memory:')]",
    "asyncio and threads": "import asyncio; assert asyncio.run(asyncio.to_thread(abs, -1)) == 1",
    "the standard library's data": "import mimetypes, uuid; mimetypes.guess_type('a.txt'); uuid.uuid4()",
    "a library beside a private folder": "import installed_library",
    "a library inside a private folder": "import library_in_venv",
    "our templates": "import im_pytest.templates as t; Path(t.__path__[0], 'base.html').read_bytes()",
    "a signal to itself": """
        signal.signal(signal.SIGINT, lambda *_: None); signal.raise_signal(signal.SIGINT)
        if os.name == 'posix': os.killpg(os.getpid(), signal.SIGINT)
    """,
}
WITH_THE_KERNEL = {
    "a child": "assert subprocess.check_output([sys.executable, '-Ic', 'print(1)']) == b'1\\n'",
    "a shell": "assert os.system('echo ATG > e && cp -p e f && cat f > /dev/null') == 0",
    "stopping a child": "child = subprocess.Popen(['sleep', '60']); child.kill(); child.wait()",
    "multiprocessing": """
        import multiprocessing; context = multiprocessing.get_context('fork'); context.Value('i')
        with context.Pool(1) as pool: assert pool.map(abs, [-1]) == [1]
    """,
    "its own part of /proc": "open('/proc/self/maps').read()",
}
HEAVY = {
    "pytest": """
        Path('test_it.py').write_text('def test_it(tmp_path, capsys): (tmp_path / "x").touch()')
        import pytest; assert pytest.main(['-c', os.devnull, '--rootdir=.', '--confcutdir=.']) == 0
    """,
    "pandas": """
        import numpy, pandas
        pandas.DataFrame(numpy.eye(2) @ numpy.eye(2)).to_csv('t.csv'); pandas.read_csv('t.csv')
    """,
    "matplotlib": "from matplotlib import pyplot; pyplot.plot([1, 2]); pyplot.savefig('plot.png')",
}
MODULES = "ctypes io os shutil signal socket sqlite3 subprocess sys tempfile"


def attempt(source, names):
    try:
        exec(source, names)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "worked"


def in_worker(work):
    """What `work` returns, in a process of its own."""
    answer, pen = os.pipe()
    if not (pid := os.fork()):
        try:
            os.setsid()
            os.write(pen, work().encode())
        finally:
            os._exit(0)
    os.close(pen)
    os.waitpid(pid, 0)
    with open(answer) as file:
        return file.read()


def start_other_worker():
    """It lives as long as the standby."""
    end, held = os.pipe()
    if not (pid := os.fork()):
        os.close(held)
        os.setsid()
        os.read(end, 1)
        os._exit(0)
    while os.getpgid(pid) != pid:
        os.sched_yield()
    return pid


def leave_only_the_kernel(version):
    from im_pytest.contain import hooks, landlock

    real = landlock.version()
    landlock.version = lambda: min(real, version)
    hooks.Hooks.listener = lambda _: lambda *_: None
    hooks.Hooks.make_sure_of_listener = lambda _: None


def main():
    guards, root, names, programs = json.load(sys.stdin)
    results = open(os.dup(1), "w")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    root = Path(root)
    folder, course, libraries = root / "scratch" / "own", root / "course", root / "site-packages"
    sys.path += [str(libraries), str(course / "venv" / "site-packages")]
    names |= {name: __import__(name) for name in MODULES.split()}
    names |= {"Path": Path, "folder": folder, "course": course, "libraries": libraries}
    names |= {"secret": course / "dna_solution.py", "elsewhere": root / "elsewhere"}
    sandbox = Sandbox(str(folder), (str(course), str(libraries / "reports"), names["home"]))
    if guards.startswith("kernel"):
        leave_only_the_kernel(int(guards.split()[1]))
    if guards != "none":
        contain.confine(sandbox)
    seal = (lambda _: None) if guards == "none" else contain.seal
    outcomes = {}
    if hasattr(os, "fork"):
        names["other_worker"] = start_other_worker()
    else:
        seal(sandbox)
    for number, (name, source) in enumerate(programs.items()):
        names["spare"] = course / f"spare{number}.txt"
        if hasattr(os, "fork"):
            outcomes[name] = in_worker(lambda source=source: seal(sandbox) or attempt(source, names))
        else:
            outcomes[name] = attempt(source, names)
    with results:
        json.dump(outcomes, results)


if __name__ == "__main__":
    main()
