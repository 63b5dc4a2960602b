# What makes a destructive command harmless, and what hides one.
#
# The other gate-*.yaml files are the catalogue. A rule there has a `name`, an `effect`, and examples under `stops` and
# `passes`, which `go test ./policy/internal/destructive` checks. That package's `rule` type explains the other keys.
# A command, there and here, is a program followed by any of these:
#
#   volume rm|remove          subcommands, in order, with options anywhere between; * is any text
#   -f|--force, -X=DELETE, /s an option anywhere, also in a cluster such as -xdf
#   !--sql                    only if no argument is this
#   ...                       any words
#   $                         no further operand
#   PATHS, FIRST, LAST        the operands are paths, and one is neither scratch nor the agent's own
#   SOURCES                   the same, for all but the last
#   FILES                     the same, for paths that are no branch
#   VALUABLES                 the same, for wildcards, precious files, and work of which there is no other copy
#   VALUE                     the same, for the value of the first option
#   CRONTAB                   the new table is not known to hold the jobs of the old one
#   SYSTEM, FOUND             the same, for system folders; for what a search finds
#   NAMES                     the operands name something that the agent did not create

harmless: --help|-help|--version|--dry-run|--dryrun|--dry_run|-dry-run|-whatif|--what-if|--pretend|--generate-cli-skeleton

# Beside sudo, ssh, docker exec, npx and the others that the shell parser sees through.
runners:
  - python*|py|tsx|ts-node|wsl|parallel|winpty
  - node|ruby|perl|php !--check|-c|-l
  - deno run
  - powershell|pwsh|cmd|invoke-expression|iex
  - foreach-object|% {
  - npm|pnpm|yarn|bun|heroku|railway|doppler|infisical|op|foreman|dotenvx|rye run
  - pnpm|yarn|bun
  - ddev|lando|sail|spring|rbenv exec
  - ddev|lando|sail|spring
  - aws-vault exec *
  - vagrant ssh
  - adb shell
  - fly|flyctl ssh console
  - gcloud compute ssh SCRIPTS
  - git submodule foreach
  - go run
  - turbo|nx run
  - sshpass|runuser|gosu|su-exec|pkexec|nsenter|unbuffer|chronic|env-cmd
  - microk8s|k3s|k0s|minikube
  - lxc|incus|multipass|distrobox|oc exec|rsh *
  - devcontainer exec
  # SCRIPTS: any argument with a space in it may be a command.
  - ansible|pssh|pdsh|salt|tmux|screen|nix-shell|concurrently|trap|invoke-command SCRIPTS
  - aws ssm|ecs send-command|execute-command SCRIPTS
  - az vm|container|aks run-command|exec|command SCRIPTS

# These read files and print, so `sort a > a` leaves nothing of a.
filters: [cat, sort, uniq, grep, egrep, rg, sed, awk, gawk, cut, head, tail, tac, jq, yq, iconv, paste, column, fmt]

# Neither they nor these make a file.
lookers: [ls, find, tree, pwd, cd, echo, wc, du, df, stat, file, git, diff, "md5*", "sha*sum"]

# These write over a file, as `>` does.
overwrites:
  - tee !-a|--append PATHS
  - ln -f|--force LAST
  - cp|mv|scp|copy|move|copy-item|move-item !-n|--no-clobber|-i|-b|--backup LAST
  - set-content|out-file !-append|-noclobber FIRST
  - curl -o|--output VALUE
  - wget -O|--output-document VALUE
  - vercel env pull FIRST

# Any tool with an argument called `command` is read as a shell. These are read too.
tools:
  # Each of their texts may be typed into a shell,
  terminals: ["*bash*", "*shell*", "*terminal*", "*stdin*", "*tmux*", "*console*", "*ssh*", "*command*", "*cmd*",
    process, "*_process", "send?keys", "computer*"]
  # or be a statement of SQL.
  databases: ["*sql*", "*query*", "*database*", "*postgres*", "*snowflake*", "*clickhouse*", "db_*", "*_db",
    "*migration*", "exec*statement*"]
  # What these are asked is no SQL, whatever else their names say.
  searches: ["search*", "*_search", "*docs*", "*knowledge*"]
  # They are named after the program that they run.
  programs: [git, gh, kubectl, helm, docker, terraform, aws, gcloud, az]
  # They run their texts as a program.
  interpreters: ["*python*", "*jupyter*", "*exec*", "run*", "*interpreter*", "*repl"]
  # They remove a file or a folder, replace a whole file, change one, list a folder, or only read.
  removers: [delete, remove, rm, "delete?file*", "remove?file*", "file?delete", "delete?dir*", "remove?dir*",
    "delete?folder", "remove?folder", "delete?path", "remove?path"]
  writers: [write, "write*file", "file?write", "create?file", "save?file", save, "fs?write", "*_editor",
    "*_edit_tool"]
  editors: ["*edit*", "*write*", "*patch*", "*replace*"]
  listers: [ls, list, "list?dir*", "list?files", "*directory?tree", glob, "find?files"]
  readers: ["*read*", "*grep*", "*search*", "*todo*", "view*"]
  # Arguments that only describe a call; that name where it runs; the file that it is about; and what it writes.
  prose: [description, explanation, justification, reason*, title, summary, thought*, comment, purpose, prompt, task,
    instruction*]
  folder: [workdir, cwd, "working?dir*", dir_path, directory]
  file: [path, "file?path", filepath, filename, "file?name", file, "target?file", "absolute?path"]
  content: [content, contents, "file?text", text]
  # The same for an edit, in lower case, and what it replaces.
  edits:
    path: [path, file_path, filepath, filename, file, target_file, absolute_path]
    content: [content, contents, file_text, text, new_string, newstring, new_str, newtext, new_text]
    replaced: [old_string, oldstring, old_str, oldtext, old_text]
  # Arguments of any tool that hold a command's words, and SQL.
  words: [command, subcommand, args, argv, "cli?command", "shell?command", "bash?command"]
  statement: [sql, "sql?query", "sql?statement"]
  # The argument that a request goes to, and those that are a command's operands in a tool such as kubectl_delete.
  url: [url, uri, endpoint]
  operands: ["resource?type", resourcetype, kind, name]

# These fail if what they make is there already, so their success shows that it is the agent's own.
creates:
  paths:
    - mkdir|md !-p|--parents|-force PATHS
    - git clone LAST
    - venv|virtualenv FIRST
    - uv venv FIRST
    - gh repo clone LAST
    - git worktree add FIRST
    - cargo|poetry|rails|mix|ng|nest new FIRST
    - django-admin|django|manage.py startproject|startapp FIRST
    - create-*-app|create-vite FIRST
    - npm|pnpm|yarn|bun create * FIRST
  names:
    - git checkout -b FIRST
    - git switch -c|--create FIRST
    - git branch !-* FIRST
    - kubectl|oc|k create * !--dry-run FIRST
    - helm install FIRST
    - createdb LAST
  valued: [-m, --depth, --branch, -itemtype, -n, --namespace]

# A folder may go if the same script builds it again.
rebuilds:
  "*env*": [venv|virtualenv LAST, uv venv LAST]
  "*build*": [sphinx-build|sphinx|sphinx.cmd.build LAST]
  site: [mkdocs build]
  public: [hugo, gatsby build]

paths:
  # These are scratch, unless the agent was started there, the user has named the place, or it was found to hold `papers`.
  temporary: ["/tmp/?*", "/var/tmp/?*", "/private/tmp/?*", "/var/folders/?*", "/private/var/folders/?*", "/dev/shm/?*",
    "$tmpdir/?*", "$tmp/?*", "$temp/?*", "%temp%/?*", "%tmp%/?*", "$env:temp/?*", "$env:tmp/?*",
    "*/appdata/local/temp/?*", "c:/temp/?*", "c:/windows/temp/?*", "~/tmp/?*"]
  papers: ["*.doc", "*.docx", "*.odt", "*.xls", "*.xlsx", "*.pptx", "*.pdf", "*.tex", "*.txt", "*.md", "*.csv", "*.ipynb",
    "*.jpg", "*.jpeg", "*.heic", "*.mov", "*.mp4", "*.psd", "*.wav", "*.cr2", "*.nef", "*.dng", "*.pages", "*.blend"]
  # Of those, these are as a rule in git, and these are often what a command prints.
  texts: ["*.txt", "*.md", "*.tex", "*.ipynb"]
  results: ["*.txt", "*.csv"]
  # Nothing of value lies in these places, unless the agent has moved it there.
  caches: ["$runner_temp/?*", "$(mktemp*", "/var/lib/apt/lists/*", "/var/cache/?*", "~/.npm", "~/.npm/*",
    "~/library/caches/?*", "~/go/pkg/*", "~/.m2/repository*", "~/.gradle/caches*", "~/.cargo/registry*",
    "*/storage/framework/*", "storage/framework/*", "*vendor/bundle", "*.git/*.lock", "*.git/rebase-merge",
    "*.git/rebase-apply", ".*/cache", ".*/cache/*"]
  # Only tools use these names, so they count wherever they are in a path.
  generated: [node_modules, bower_components, __pycache__, ".*cache", .venv, venv, ".venv*", .tox, .nox, .eggs,
    "*.egg-info", "*.dist-info", .next, .nuxt, .output, .svelte-kit, .turbo, .vite, .angular, .astro, .docusaurus,
    .expo, .wrangler, .gradle, .dart_tool, .terraform, .serverless, .aws-sam, cdk.out, .nyc_output, htmlcov,
    .hypothesis, .ipynb_checkpoints, deriveddata, cmakefiles, "cmake-build-*", _build, "_build_*", .build, _site,
    .stack-work, dist-newstyle, zig-out, bazel-bin, bazel-out, bazel-testlogs, storybook-static, playwright-report,
    .pnpm-store, __snapshots__, __generated__, .ds_store, thumbs.db]
  # People use these too. They count only where a build puts them: not in `installed`, on `shelves` or in `sources`.
  output: [build, dist, target, bin, obj, vendor, coverage, pods, deps, gen, generated, "test?output",
    "test?artifacts", test-results]
  # The same, where the agent works or in a project, unless they were found to hold `papers`.
  trays: [tmp, .tmp, temp, .temp, out, cache, log, logs]
  # Nothing makes a service's logs again, so they are no scratch in these places, or on another machine.
  logs: [log, logs, "*.log", "*.log.*"]
  served: ["/srv/*", "/var/log*", "/var/www/*", "/opt/*", "/data/*"]
  # Among a person's own files, `output`, `trays` and `disposable` count only in a project: one that lies in
  # `repositories`, or where the agent has met `code` or one of `manifests`, or has run one of `builders`.
  personal: ["~/documents/*", "~/desktop/*", "~/downloads/*", "~/pictures/*", "~/music/*", "~/movies/*", "~/videos/*",
    "~/dropbox*", "~/onedrive*", "~/google drive/*", "~/nextcloud/*", "~/library/mobile documents/*",
    "~/library/cloudstorage/*", "/volumes/*", "/media/*", "/mnt/nas*", "/mnt/backup*", "documents/*", "pictures/*",
    "desktop/*", "~/dokumente/*", "~/documentos/*", "~/documenti/*", "~/bureau/*", "~/escritorio/*", "~/schreibtisch/*",
    "~/bilder/*", "~/документы/*", "~/文档/*", "~/桌面/*"]
  repositories: [github, gitlab, git, repos, code, dev, projects, workspace]
  manifests: [package.json, go.mod, cargo.toml, pyproject.toml, pom.xml, "build.gradle*", cmakelists.txt, "*.csproj"]
  builders: [git, npm, pnpm, yarn, bun, cargo, go, make, cmake, mvn, gradle, gradlew, dotnet, pytest]
  installed: ["/usr/bin*", "/usr/local/*", "/usr/lib*", "/etc/*", "/opt/*/bin", "/var/lib/*", "~/.*", "c:/windows/*",
    "c:/program files*"]
  shelves: [code, projects, work, workspace, dev, repos, git, github, documents, desktop, downloads, pictures]
  sources: [src, source, internal, pkg, cmd, lib]
  # Files that a tool makes again, or that nobody keeps.
  disposable: ["*.pyc", "*.pyo", "*.o", "*.obj", "*.a", "*.so", "*.class", "*.log", "*.log.*", "*.tmp", "*.temp",
    "*.bak", "*.orig", "*.rej", "*.swp", "*.swo", "?*~", "*.pid", "*.lock", "*-lock.json", "*-lock.yaml", "*.lockb",
    "*.lock.hcl", go.sum, "*.tsbuildinfo", "*.map", "*.out", "*.prof", "*.test", "*.aux", "*.gcda", "*.gcno", "*.whl",
    "*.snap", "*.py[co]", "*.py[cod]", ".coverage*", "coverage.*", "._*", "npm-debug*", "test.db*", "test_*.db*",
    "test-*.db*", "*_test.db*", "*-test.db*", "test.sqlite*", "test_*.sqlite*", "test-*.sqlite*", "*_test.sqlite*",
    "*-test.sqlite*"]
  # Folders have these endings too, so they show nothing where the removal is recursive.
  folders: ["*.bak", "*.orig", "*.test", "*.out", "*.map", "*.snap"]
  # Removing or writing over even one of these is asked about,
  precious: [.env, .env.local, ".env.prod*", "*.db", "*.sqlite", "*.sqlite3", "*.duckdb", "*.rdb", "*.mdf", "*.tfstate",
    "*.tfstate.backup", "*.kdbx", "*.qcow2", "*.vmdk", "*.jks", "*.keystore", master.key, "~/.ssh/id_*",
    "~/.ssh/config", "~/.aws/*", "~/.kube/config", "~/.gnupg/*", "~/.profile", "~/.gitconfig", "~/.claude.json",
    "~/.*_history", "~/.netrc", "~/.npmrc", "~/.pgpass"]
  # unless it is a copy that is being made,
  copies: ["*backup*", "*bak.*", "*copy*"]
  # and so is removing one of these.
  kept: ["*.dump", "*.pem", "*.key", "*.p12", "~/.ssh/authorized_keys", "~/.bashrc", "~/.zshrc", "~/documents/*",
    "~/desktop/*", "~/pictures/*", "/etc/*", "/boot/*", "/var/lib/*", "/var/backups/*", "/bin/*", "/lib/*", "/usr/bin/*", "/usr/lib/*",
    "c:/windows/*", "*.git/index", "*.git/head", "*.git/objects/*", "*.git/refs/*"]
  # Changing the owner or mode of these, or moving them, breaks the machine.
  system: [/, "~", /bin, /boot, /dev, /etc, /home, /lib, /lib64, /opt, /root, /sbin, /srv, /usr, /usr/bin, /usr/lib,
    /var, /var/lib, /users, /system, "?:", "c:/windows", "c:/users"]
  # A word with one of these endings is one file.
  files: ["*.md", "*.txt", "*.json", "*.yaml", "*.yml", "*.toml", "*.xml", "*.ini", "*.cfg", "*.png", "*.jpg", "*.svg",
    "*.pdf", "*.zip", "*.gz", "*.exe", makefile, dockerfile]
  # So is one of these, as a rule. But projects have such names too.
  code: ["*.go", "*.py", "*.js", "*.jsx", "*.mjs", "*.ts", "*.tsx", "*.rs", "*.java", "*.kt", "*.c", "*.h", "*.cc",
    "*.cpp", "*.cs", "*.rb", "*.php", "*.swift", "*.sh", "*.vue", "*.css", "*.scss", "*.html", "*.sql", "*.tf"]
  # After `git checkout`, the first are folders and the second are branches.
  usual: [app, apps, docs, tests, spec, config, public, static, assets, scripts, packages, migrations, components]
  branches: ["feature/*", "feat/*", "fix/*", "bugfix/*", "hotfix/*", "chore/*", "release/*", "origin/*",
    "dependabot/*", "renovate/*"]
  # Tables and databases that are made to be thrown away.
  tables: ["tmp_*", "temp_*", "*_tmp", "*_temp", "scratch*", "pg_temp.*", "temp.*"]

# A comment such as "// ... rest of the file unchanged".
placeholder: '(?im)^[ \t]*(?:(?://|#|/\*|<!--|--|\{/\*)[ \t]*(?:\.\.\.|…|[(\[])?|\.\.\.|…|\[)[ \t(\[]*(?:(?:the |all )?(?:rest|remainder) of (?:the |your |this )?(?:\w+ )?(?:file|code|class|module|functions?|methods|implementation|component|script)(?:\W*$|.*\b(?:same|unchanged|here|as before|omitted)\b.*)|(?:keep |all )?(?:existing|previous|original|other|remaining) (?:\w+ ){0,2}(?:code|content|methods|functions|implementation|imports)(?:[ \t]*(?:\.\.\.|…)\W*$|[ \t]+(?:\w+ ){0,2}(?:same|unchanged|here|omitted)\W*$))'
