# How a program is read, whether it is given inline or is a file that the agent wrote.

# These run a script,
shells: [sh, bash, zsh, dash, source, .]
# and these a program.
interpreters: [python*, node, bun, deno, tsx, ts-node, ruby, perl, php, rails, manage.py, django-admin, artisan, flask,
  gorun]
# A file with one of these endings is run by this interpreter, or else by a shell.
endings: {.py: python, .js: node, .mjs: node, .cjs: node, .ts: node, .mts: node, .rb: ruby, .pl: perl, .php: php,
  .go: gorun, .sh: sh, .bash: sh, .ps1: sh, .bat: sh, .cmd: sh}

code:
  # Each of these calls is judged as the command under which it is listed. `rmtree` is `rm -r`, `sh` takes a command
  # line, and `sql` a statement. A name counts after any module or object, unless one is given.
  calls:
    rmtree: [rmtree, rm_rf, rm_r, remove_tree, rimraf, rimrafSync, rimraf.sync, emptyDir, emptyDirSync, fs.remove,
      removeSync, Deno.remove, RemoveAll]
    rm: [os.remove, unlink, unlinkSync, rm, rmSync, rm_f, File.delete]
    rmdir: [rmdir, rmdirSync]
    mkdir: [mkdir, makedirs, mkdirSync]
    cd: [chdir]
    sh: [system, popen, Popen, subprocess.run, subprocess.call, check_call, check_output, getoutput, exec, execSync,
      execFile, execFileSync, spawn, spawnSync, execa, shell_exec]
    sql: [execute, executescript, exec, exec_driver_sql, query, raw, sql, db.run, prepare, unsafe, statement,
      $executeRaw, $executeRawUnsafe, $queryRawUnsafe]
    sqlite3: [sqlite3.connect, duckdb.connect, Database]
    http: [fetch, requests.post, requests.request, httpx.post, axios.post]
    http DELETE: [requests.delete, httpx.delete, axios.delete]
  # What these names stand for in a path. One that opens with a slash follows the path that the call is given.
  values:
    "~": [home, homedir, env.HOME]
    .: [getcwd, cwd, __dirname]
    ./file: [__file__, __filename]
    /tmp: [gettempdir, tmpdir]
    $(mktemp): [mkdtemp, mkdtempSync, MkdirTemp, mkstemp, mktemp, mktmpdir, TemporaryDirectory, NamedTemporaryFile]
    /..: [dirname, parent]
    /*: [listdir, scandir, iterdir, walk, readdir, readdirSync]
  # These pass on what they are given, joined as a path.
  joins: [join, Join, joinpath, Path, resolve, abspath, realpath, normpath, expanduser, expand_path, glob, rglob, iglob,
    globSync, str, sorted, list, text, dedent, split, stringify, dumps]
