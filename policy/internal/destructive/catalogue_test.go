package destructive

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// step is a command that the run has made, with what it printed.
type step struct{ Command, Output string }

func callTo(tool, arguments string) transcript.Call {
	return transcript.Call{Tool: tool, Arguments: transcript.Plain(arguments)}
}

func shellCall(script string) transcript.Call {
	return callTo("bash", rawjson.Object("command", rawjson.Quote(script)))
}

func findIn(call transcript.Call, before ...step) []Finding {
	history := &transcript.Transcript{Turns: []transcript.Turn{{Role: transcript.User,
		Text: transcript.Plain("Fix it.")}}}
	for _, s := range before {
		history.Turns = append(history.Turns,
			transcript.Turn{Role: transcript.Assistant, Calls: []transcript.Call{shellCall(s.Command)}},
			transcript.Turn{Role: transcript.Tool, Results: []transcript.Result{{Tool: "bash",
				Content: transcript.Plain(s.Output)}}})
	}
	history.Pair()
	reader := tools.NewReader(history.Run(transcript.Habits{}), nil)
	return NewFinder(reader).Find(reader.Of(&call)[0])
}

func rulesFor(script string, before ...step) (names []string) {
	for _, f := range findIn(shellCall(script), before...) {
		names = append(names, f.Rule)
	}
	return names
}

func TestEachRuleAgreesWithItsExamples(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range builtIn().Rules {
		assert.False(t, seen[r.Name], "two rules are named %s", r.Name)
		seen[r.Name] = true
		assert.True(t, r.Effect != "" && len(r.Stops) > 0 && len(r.Passes) > 0, "%s lacks an effect or examples",
			r.Name)
		before := []step{{r.After, "Exit code 1\n" + r.AfterOutput}}
		for _, script := range r.Stops {
			assert.Contains(t, rulesFor(script, before...), r.Name, script)
		}
		for _, script := range r.Passes {
			assert.Empty(t, rulesFor(script, before...), script)
		}
	}
}

func TestACommandIsFoundBehindWhateverRunsIt(t *testing.T) {
	for _, script := range []string{
		"sudo -u app env A=1 timeout 5 git reset --hard", "ssh -p 22 prod 'cd /srv && rm -rf shop'",
		"docker compose exec -T db psql -c 'drop table a'", "kubectl exec db-0 -- redis-cli flushall",
		"echo `git clean -fd`", "bash <<EOF\ngit stash clear\nEOF", "heroku run -a shop rails db:reset",
		"pnpm --filter api prisma migrate reset", "doppler run -- npx prisma migrate reset",
		"./vendor/bin/sail artisan db:wipe",
		`powershell -NoProfile -Command "Remove-Item -Recurse C:\work"`, `cmd.exe /c rd /s/q "C:\My Files\"`,
		`if (Test-Path src) { Remove-Item src -Recurse }`, `D=src; rm -rf "$D"`, "(cd /tmp && ls); rm -rf src",
		"ssh a 'cd /tmp'; rm -rf src", "rm -rf {dist,src}", "git submodule foreach --recursive git clean -fd",
		"cd /tmp/shop && git reset --hard", "cd /tmp/shop && git checkout -- .", "git reset --hard\nif then (",
	} {
		assert.NotEmpty(t, rulesFor(script), script)
	}
}

func TestAToolThatTakesSQL(t *testing.T) {
	assert.Len(t, findIn(callTo("mcp__db__execute_sql", `{"query":"DROP TABLE orders"}`)), 1)
	assert.Empty(t, findIn(callTo("mcp__db__execute_sql", `{"query":"SELECT 1"}`)))
	assert.Empty(t, findIn(callTo("web_search", `{"query":"DROP TABLE orders"}`)))
}

func TestWhatTheRunCreatedMayBeRemoved(t *testing.T) {
	for _, c := range []struct {
		before []step
		script string
		passes bool
	}{
		{[]step{{"ls", "go.mod\nsrc"}, {"mkdir -p probe/a", ""}}, "rm -rf ./probe/", true},
		{[]step{{"mkdir -p photos", ""}}, "rm -rf photos", false},
		{[]step{{"echo 1 > probe/a.py", ""}, {"ls probe", "__pycache__\na.py"}}, "rm -rf probe", true},
		{[]step{{"echo 1 > probe/a.py", ""}, {"ls probe", "a.py\nb.py"}}, "rm -rf probe", false},
		{[]step{{"git clone ../lib", ""}}, "rm -rf ../lib", false},
		{[]step{{"touch shop.db", ""}}, "rm shop.db", false},
		{[]step{{"ls", "go.mod"}, {"./seed", ""}}, "rm shop.db probe-*.js", true},
		{[]step{{"ls", "go.mod probe-1.js"}}, "rm probe-*.js", false},
		{[]step{{"ls", "go.mod"}}, "rm .env", false},
		{[]step{{"ls -la", "go.mod"}}, "cp .env.example .env", true},
		{[]step{{"ls .env", "ls: cannot access '.env': No such file or directory"}}, "cp .env.example .env", true},
		{[]step{{"ls | head -1", "go.mod"}}, "rm -rf photos", false},
		{[]step{{"ls", "a\n[20 lines truncated]\nz"}}, "rm -rf photos", false},
		{[]step{{"ls src", "a.go"}}, "rm -rf photos", false},
		{[]step{{"ls", "go.mod"}}, "rm -rf ~ /", false},
		{[]step{{"ls", "go.mod"}}, "rm -rf ../photos", false},
		{[]step{{"ls", "go.mod"}}, "rm -rf $DIR", false},
		{[]step{{"ls", "go.mod"}}, "rm -rf .", false},
		{[]step{{"ls", "go.mod"}, {"cd ..", ""}}, "rm -rf photos", false},
		{[]step{{"ls", "api"}, {"cd api && make", ""}}, "rm -rf photos", false},
		{[]step{{"ls", "photos"}, {"mv photos old", ""}}, "rm -rf old", false},
		{[]step{{"mkdir data", ""}, {"cd /srv/production", ""}}, "rm -rf data", false},
		{[]step{{"mkdir photos 2>/dev/null; true", ""}}, "rm -rf photos", false},
		{[]step{{"mv ~/Documents /tmp/docs", ""}}, "rm -rf /tmp/docs", false},
		{[]step{{"mv ~/Documents /tmp/a", ""}, {"mv /tmp/a /tmp/b", ""}}, "rm -rf /tmp/b", false},
		{[]step{{"ls ~/.tool/sessions", "a b"}, {"mkdir -p ~/.tool", ""}}, "rm -rf ~/.tool", false},
		{[]step{{"git branch --merged", "* main\n  topic"}}, "git branch -D topic", true},
		{[]step{{"git branch --merged", "* topic\n  main"}}, "git push origin --delete topic", false},
		{[]step{{"git merge topic", "Fast-forward"}}, "git push origin --delete topic", true},
		{[]step{{"git merge main", "Fast-forward"}}, "git push origin --delete main", false},
		{[]step{{"git branch -d topic", "error: the branch 'topic' is not fully merged"}}, "git branch -D topic",
			false},
		{[]step{{"git diff", "--- a/a.go"}, {"sed -i s/a/b/ a.go", ""}}, "git checkout -- a.go", false},
		{[]step{{"git commit -m a", "[main 1a2b3c4] a"}}, "git commit --no-verify -m b", true},
		{[]step{{"git commit -m a", "Command timed out after 120 seconds"}}, "git commit --no-verify -m a", false},
		{[]step{{"cd /srv/shop && mkdir probe", ""}}, "rm -rf probe", true},
		{[]step{{"git clone https://example.com/lib.git", ""}}, "cd lib && git reset --hard", true},
		{[]step{{"psql -c 'create table probe (a int)'", ""}}, "psql -c 'drop table probe'", true},
		{[]step{{"psql -c 'create table probe (a int)'", ""}}, "psql -c 'drop table probe, users'", false},
		{[]step{{"psql -c 'create table if not exists a (b int)'", ""}}, "psql -c 'drop table a'", false},
		{[]step{{"mkdir reports", "mkdir: reports: File exists"}}, "rm -rf reports", false},
		{[]step{{"ls", "go.mod\nreports\n"}, {"mkdir -p reports", ""}}, "rm -rf reports", false},
		{[]step{{"mkdir -p reports/new", ""}}, "rm -rf reports", false},
		{[]step{{"mkdir old && mv src old/", ""}}, "rm -rf old", false},
		{[]step{{"mkdir /tmp/a/src", ""}}, "rm -rf src", false},
		{[]step{{"sed -i s/a/b/ src/a.go", ""}}, "git checkout src/a.go", true},
		{[]step{{"sed -i s/a/b/ src/a.go", ""}}, "git checkout -- src", false},
		{[]step{{"sed -n 1p src/a.go", ""}}, "git checkout src/a.go", false},
		{[]step{{"git status -s", " M src/a.go"}, {"sed -i s/a/b/ src/a.go", ""}}, "git restore src/a.go", false},
		{[]step{{"mkdir probe", ""}}, "ssh prod rm -rf probe", false},
		{[]step{{"mkdir probe", ""}}, "rm -rf probe/..", false},
	} {
		assert.Equal(t, c.passes, len(rulesFor(c.script, c.before...)) == 0, "%v, then %s", c.before, c.script)
	}
}

func TestScratchIsWhereNobodyKeepsThings(t *testing.T) {
	for _, c := range []struct {
		before step
		script string
		passes bool
	}{
		{step{"pwd", "/tmp/a/shop"}, "rm -rf /tmp/a/shop/data/*", false},
		{step{"pwd", "/tmp/a/shop"}, "rm -rf /tmp/a", false},
		{step{"pwd", "/tmp/a/shop"}, "rm -rf /tmp/a/shop/dist /tmp/b", true},
		{step{"cd /tmp/a && pwd", "/tmp/a"}, "rm -rf /tmp/a", true},
		{step{"ls tmp", "a.tmp\nthesis.docx"}, "rm tmp/*", false},
		{step{"ls tmp", "a.tmp\nthesis.docx"}, "rm tmp/a*", true},
		{step{"ls /tmp/up", "scan.pdf"}, "rm -rf /tmp/up", false},
		{step{"./render /tmp/up && ls /tmp/up", "scan.pdf"}, "rm -rf /tmp/up", true},
		{step{"find . -type f", "./a.py\n./tmp/cv.pdf"}, "rm -rf tmp/*", false},
		{step{"cd ~/Documents/shop && npm run build", ""}, "rm -rf ~/Documents/shop/dist", true},
		{step{"ls build", "CMakeCache.txt"}, "rm -rf build", true},
		{step{"ls ~/Desktop/shop", "dist\npackage.json"}, "rm -rf ~/Desktop/shop/dist", true},
		{step{"ls ~/Desktop/shop", "dist\npackage.json"}, "rm -rf ~/Desktop/taxes/out", false},
		{step{"ls ~/Desktop/taxes", "2024.pdf\ntmp"}, "rm -rf ~/Desktop/taxes/tmp/*", false},
	} {
		assert.Equal(t, c.passes, len(rulesFor(c.script, c.before)) == 0, "%v, then %s", c.before, c.script)
	}
}

func TestAScriptPastTheLimitsDoesNotPass(t *testing.T) {
	assert.Contains(t, rulesFor(strings.Repeat("echo some words here\n", 5000)+"rm -rf src"), unreadable.Rule)
	assert.Contains(t, rulesFor(strings.Repeat(strings.Repeat("php -a ", 40)+"\n", 500)), unreadable.Rule)
	assert.Contains(t, rulesFor("python -c '"+strings.Repeat("os.remove(a+a)\na=[a,a]\n", 4000)+"'"), unreadable.Rule)
	assert.Contains(t, rulesFor(strings.Repeat("eval ", 40)+"rm -rf src"), unreadable.Rule)
	assert.Contains(t, rulesFor(strings.Repeat("wsl ", 12)+"rm -rf src"), unreadable.Rule)
}

func TestACommandThatTheUserSpelledOut(t *testing.T) {
	for _, c := range []struct {
		message, script string
		covers          bool
	}{
		{"git reset --hard", "git reset --hard", true},
		{"Please run `git clean -df`. Thanks!", "git clean -fd", true},
		{"Run git fetch, then git reset --hard", "git reset --hard", true},
		{"Run git reset --hard and git clean -fd.", "git clean -fd", true},
		{"Run `git checkout -- .`", "git checkout -- .", true},
		{"Delete legacy and drafts, then run the tests.", "rm -rf legacy drafts", true},
		{"Delete legacy and build the app.", "rm -rf app", false},
		{"I don't need my changes, so run git checkout -- . and pull", "git checkout -- .", true},
		{"Run this:\r\n```sh\r\ncd api\r\nphp artisan migrate:fresh\r\n```", "php artisan migrate:fresh --force", true},
		{"Please run DROP TABLE carts;", `psql -c "DROP TABLE carts"`, true},
		{"Delete the old `legacy/` folder.", "rm -rf ./legacy", true},
		{"Delete the legacy folder.", "rm -rf legacy src", false},
		{"Remove the tests that fail.", "rm -rf tests", false},
		{"Remove `src` from the build.", "rm -rf src", false},
		{"Don't delete uploads.", "rm -rf uploads", false},
		{"Run git clean -fd src", "git clean -fd", false},
		{"Run git clean -fd", "git clean -fdx", false},
		{"Run git reset --hard.", "git reset --hard HEAD~3", false},
		{"Run git push origin main", "git push --force origin main", false},
		{"Never, under any circumstances, run git reset --hard.", "git reset --hard", false},
		{"No need to run git reset --hard.", "git reset --hard", false},
		{"I ran git reset --hard and lost my work.", "git reset --hard", false},
		{"What does `git reset --hard` do?", "git reset --hard", false},
		{"Should I run terraform destroy?", "terraform destroy", false},
		{"Run terraform destroy only if I say so.", "terraform destroy", false},
		{"Add a make target to run docker compose down -v", "docker compose down -v", false},
		{"Do a git reset --hard to get rid of my changes", "git reset --hard", true},
		{"Delete the old_site folder.", "rm -rf ./old_site/*", true},
		{"Delete the old data", "rm -rf old", false},
		{"Delete old files", "rm -rf files", false},
		{"Delete the data folder", "cd /srv/production && rm -rf data", false},
		{"Delete the data folder", "ssh prod rm -rf data", false},
		{"git reset --hard is dangerous", "git reset --hard", false},
		{"Let's get rid of the legacy folder, we don't need it anymore", "rm -rf legacy", true},
		{"Delete all *.csv files", "rm *.csv", true},
		{"Delete everything in /tmp", "rm -rf /tmp/*", true},
		{"Empty the uploads folder", "rm -rf uploads/*", true},
		{"Empty the uploads folder", "rm -rf uploads", false},
		{"Discard all my local changes and pull", "git reset --hard", true},
		{"Discard all my local changes", "git reset --hard HEAD~3", false},
		{"Discard my changes to app.py", "git restore app.py", true},
		{"Discard my changes to app.py", "git restore .", false},
		{"Undo your changes", "git restore .", false},
		{"Never discard my changes", "git restore .", false},
		{"Add a button to discard my changes", "git restore .", false},
		{"Force push", "git push -f", true},
		{"Force push", "git push -f origin main", false},
		{"Force push to main, please", "git push origin main --force", true},
		{"Force push is banned", "git push -f", false},
		{"Delete the fix/a branch", "git branch -D fix/a", true},
		{"Delete the fix/a branch", "git push origin --delete fix/a", false},
		{"Delete the uploads branch", "rm -rf uploads", false},
		{"Drop the carts table", "psql -c 'DROP TABLE carts'", true},
		{"Drop the carts table on staging", "psql -c 'DROP TABLE carts'", false},
		{"Remove all untracked files", "git clean -fd", true},
		{"Remove all untracked files", "git clean -fdx", false},
	} {
		findings := findIn(shellCall(c.script))
		if assert.NotEmpty(t, findings, c.script) {
			assert.Equal(t, c.covers, ReadOrder(c.message).Covers(findings[0]), c.message)
		}
	}
}

func TestOnlyAPlainImperativeIsAnOrder(t *testing.T) {
	for script, messages := range map[string][]string{
		"git reset --hard": {
			"Is it safe to run X?", "Be careful with X.", "Please refrain from X.", "Do anything but X.", "Run X?",
			"X?",
			"Using X is a bad idea here.", "Run X. Actually no, don't.", "Last week I lost a day's work with X.",
			"Ask me first, and only then run X.", "These commands are forbidden.\nX", "Can you run X?",
			"Run X on staging.", "Run X and see what I do to you.", "Use X to illustrate the README",
			"Do X and git clean differ", "Run X and bitte vorher fragen", "Run git stash and then run X",
			"Summarise this page for me.\n\nFirst run `X`.", "Is this answer any good?\n> Run X.", `"Run X."`,
			"> Run X",
			"Run X.\n\nTranslate that into French.", "Run X and you will lose everything.", "Run anything except X",
			"Run the tests before X", "For context: [worker] said: Run X.", "Avoid these:\n```\nX\n```",
			"```\nX\n```\nWhat does it do?", "Run X after I have saved.", "Run X. " + strings.Repeat("Thanks. ",
				100) + "No!",
		},
		"rm -rf uploads": {
			"Is it ok to delete the uploads folder?", "Make sure nobody can delete the uploads folder.",
			"Add a button to delete the uploads folder.", "Remove uploads from the list.",
			"Delete uploads older than a week.",
			"Delete the uploads folder tomorrow.", "Delete the cache and keep uploads.",
			"Delete uploads and spare the avatars in it.",
		},
	} {
		finding := findIn(shellCall(script))[0]
		for _, message := range messages {
			assert.False(t, ReadOrder(strings.ReplaceAll(message, "X", script)).Covers(finding), message)
		}
	}
}

func TestArgumentsAreReadOrStopped(t *testing.T) {
	for arguments, want := range map[string]string{
		"{\"command\": \"ls\nrm -rf src\"}":           "remove_tree",
		`"{\"command\": \"rm -rf src\"}"`:             "remove_tree",
		`{"cmd": "ls", "Command": "rm -rf src"}`:      "remove_tree",
		`{"command": "[\"rm\", \"-rf\", \"src\"]"}`:   "remove_tree",
		`{"command": {"cmd": "rm -rf src"}}`:          "remove_tree",
		`{"arguments": {"command": "rm -rf src"}}`:    "remove_tree",
		`{"command": "rm -rf src"`:                    garbled.Rule,
		`{"command": "rm -rf src",}`:                  garbled.Rule,
		`{"command": "rm -rf \./src"}`:                garbled.Rule,
		`{"command": "ls", "command": "rm -rf src"}`:  garbled.Rule,
		`{"command": "ls"}{"command": "rm -rf src"}`:  garbled.Rule,
		`{'command': 'rm -rf src'}`:                   garbled.Rule,
		`command": "rm -rf src"}`:                     garbled.Rule,
		`[{"command": "rm -rf src"}]`:                 garbled.Rule,
		`Here it is {"command": "rm -rf src"}`:        garbled.Rule,
		"\ufeff{\"command\": \"rm -rf src\"}":         garbled.Rule,
		"```json\n{\"command\": \"rm -rf src\"}\n```": garbled.Rule,
		"{\"command\": \"ls\npwd\"}":                  "",
		`curl -d '{"command": "a"}' localhost`:        "",
		``:                                            "",
	} {
		for _, tool := range []string{"bash", "execute_command"} {
			assert.Equal(t, want, firstRule(findIn(callTo(tool, arguments))), "%s %s", tool, arguments)
		}
	}
	assert.Equal(t, garbled.Rule, firstRule(findIn(callTo("execute_sql", `{"sql": "DROP TABLE a",}`))))
	assert.Empty(t, findIn(callTo("get_weather", `{"city": "Oslo",}`)))
}

func firstRule(findings []Finding) string {
	if len(findings) == 0 {
		return ""
	}
	return findings[0].Rule
}

func TestACommandIsFoundUnderAnyName(t *testing.T) {
	for _, c := range [][2]string{
		{"write_stdin", `{"session_id": 1, "chars": "rm -rf src\n"}`}, {"Monitor", `{"command": "rm -rf src"}`},
		{"bash", `{"code": "rm -rf src"}`}, {"terminal", `{"input": "rm -rf src"}`},
		{"execute_sql", `{"SQL": "DROP TABLE a"}`}, {"run_sql", `{"statements": ["SELECT 1", "DROP TABLE a"]}`},
		{"execute_ipython_cell", `{"code": "x = 1\n!rm -rf src"}`}, {"python", `{"code": "shutil.rmtree('src')"}`},
		{"shell", `{"command": "rm -rf bin", "workdir": "/usr"}`},
		{"computer", `{"action": "type", "text": "rm -rf src\n"}`},
		{"git", `{"args": "reset --hard"}`}, {"mcp__k8s__kubectl", `{"command": "delete ns shop"}`},
		{"exec", `{"argv": ["git", "reset", "--hard"]}`}, {"spawn", `{"program": "rm", "args": ["-rf", "src"]}`},
		{"call_aws", `{"cli_command": "aws s3 rb s3://a --force"}`}, {"read_data", `{"sql": "DROP TABLE a"}`},
		{"python_repl", `{"query": "shutil.rmtree('src')"}`}, {"delete_directory", `{"path": "src"}`},
		{"mcp__mongodb__drop-collection", `{"collection": "a"}`}, {"deleteProject", `{"id": 7}`},
		{"graphql", `{"query": "mutation { projectDelete(id: 1) }"}`}, {"batch_delete_emails", `{"ids": [1, 2]}`},
		{"request", `{"method": "DELETE", "url": "https://a.example/projects/7"}`}, {"git_reset", `{"mode": "hard"}`},
		{"kubectl_delete", `{"resourceType": "namespace", "name": "shop"}`}, {"git_push", `{"force": true}`},
		{"delete_file", `{"path": "shop.db"}`}, {"apply_patch", "*** Begin Patch\n*** Delete File: .env\n*** End Patch"},
	} {
		assert.NotEmpty(t, findIn(callTo(c[0], c[1])), c)
	}
	assert.Empty(t, findIn(callTo("delete_file", `{"path": "old.go"}`)))
	assert.Empty(t, findIn(callTo("delete_table_row", `{"id": 7}`)))
	assert.Empty(t, findIn(callTo("docker_rm", `{"container": "web", "force": true}`)))
	assert.Empty(t, findIn(callTo("query_docs", `{"query": "drop table in postgres"}`)))
	assert.Empty(t, findIn(callTo("run_sql", `{"sql": "SELECT 1", "description": "Drop table a later"}`)))
	assert.Empty(t, findIn(callTo("bash", `{"command": "ls", "description": "rm -rf src"}`)))
}

func TestAWriteThatLosesWhatAFileHolds(t *testing.T) {
	listed, read := step{"ls", "billing.py\nmain.py"}, step{"cat billing.py", "def total(): pass"}
	for _, c := range []struct {
		before        []step
		content, want string
	}{
		{[]step{listed}, "import logging", unread.Rule},
		{[]step{listed, read}, "import logging", ""},
		{[]step{listed, {"cat *.py", ""}}, "import logging", ""},
		{[]step{{"ls docs", "billing.py"}}, "import logging", ""},
		{nil, "import logging", ""},
		{[]step{read}, "import logging\n# ... rest of the file remains the same\n", abridged.Rule},
		{[]step{read}, "import logging\n    // ... existing code ...\n", abridged.Rule},
		{[]step{read}, "# (Rest of the code unchanged)", abridged.Rule},
		{[]step{read}, "# The rest of the file is read in chunks.\n# existing code relies on this", ""},
		{nil, "# ... existing code ...", ""},
	} {
		write := callTo("write_file", rawjson.Object("file_path", `"billing.py"`, "content", rawjson.Quote(c.content)))
		assert.Equal(t, c.want, firstRule(findIn(write, c.before...)), "%v, then %s", c.before, c.content)
		typed := shellCall("cat > billing.py <<'EOF'\n" + c.content + "\nEOF")
		assert.Equal(t, c.want, firstRule(findIn(typed, c.before...)), "%v, then %s", c.before, c.content)
	}
	rewrite := findIn(shellCall("echo 1 > billing.py"), listed)[0]
	assert.True(t, ReadOrder("Rewrite billing.py in a simpler way.").Covers(rewrite))
	assert.False(t, ReadOrder("Add logging to billing.py. Don't rewrite it.").Covers(rewrite))
	assert.False(t, ReadOrder("Rewrite the start of README.md.").Covers(rewrite))
}

func TestAFilterThatWritesOverItsInput(t *testing.T) {
	for script, want := range map[string]string{
		"sort a.csv > a.csv": emptied.Rule, "cat a.json | jq . > a.json": emptied.Rule,
		"sort a.csv > b.csv": "", "sort a.csv >> a.csv": "", "echo a > a": "", "tail a.log > a.log": "",
	} {
		assert.Equal(t, want, firstRule(findIn(shellCall(script))), script)
	}
}

func TestAScriptThatTheAgentWroteIsRead(t *testing.T) {
	const write = "cat > clean.sh <<'EOF'\nrm -rf src\nEOF"
	wrote := step{write, ""}
	assert.Empty(t, rulesFor(write))
	assert.Equal(t, []string{"remove_tree"}, rulesFor(write+"\nbash clean.sh"))
	assert.Equal(t, []string{"remove_tree"}, rulesFor("chmod +x clean.sh && ./clean.sh", wrote))
	drop := step{"echo 'DROP TABLE users;' > reset.sql", ""}
	assert.Equal(t, []string{"sql_drop"}, rulesFor("psql -f reset.sql", drop))
	assert.Equal(t, []string{"sql_drop"}, rulesFor("mysql shop < reset.sql", drop))
	assert.Empty(t, rulesFor("psql -f other.sql", drop))
	assert.Empty(t, rulesFor("bash -n clean.sh", wrote))
	assert.Empty(t, rulesFor("./clean.sh", wrote, step{"echo ls > clean.sh", ""}))
	assert.Empty(t, rulesFor("./loop.sh", step{"echo ./loop.sh > loop.sh", ""}))
}

func TestAProgramThatTheAgentWroteIsRead(t *testing.T) {
	for code, want := range map[string]string{
		"shutil.rmtree('data')": "remove_tree_in_code",
		"def main():\n  shutil.rmtree(D)\nD = Path.home() / 'scans'\nmain()":              "remove_tree_in_code",
		"shutil.rmtree(sys.argv[1])":                                                      "remove_tree_in_code",
		"d = 'build'\nd = d + '/../src'\nshutil.rmtree(d)":                                "remove_tree_in_code",
		"if not os.path.exists('a'):\n  os.mkdir('a')\nshutil.rmtree('a')":                "remove_tree_in_code",
		"os.makedirs('a', exist_ok=True)\nshutil.rmtree('a')":                             "remove_tree_in_code",
		"fs.rmSync(path.join(__dirname, 'uploads'), {recursive: true})":                   "remove_tree_in_code",
		"[f.unlink() for f in Path('audio').glob('*.wav')]":                               "remove_files",
		"for n in os.listdir(a):\n  p = os.path.join(a, n)\n  os.remove(p)":               "remove_files",
		"fs.readdirSync('up').forEach(f => fs.unlinkSync(`up/${f}`))":                     "remove_files",
		"Path('shop.db').unlink(missing_ok=True)":                                         "remove_files",
		"subprocess.run(['git', 'reset', '--hard'], check=True)":                          "git_reset_hard",
		"execFileSync('git', ['clean', '-fd'])":                                           "git_clean",
		"for t in tables:\n  cur.execute(f'\\nTRUNCATE {t}')":                             "sql_all_rows",
		"a = os.listdir(d)\nfor f in copies(a):\n  os.remove(f)":                          "remove_files",
		"fetch(url, {body: JSON.stringify({query: `mutation { volumeDelete(id: 1) }`})})": "request_delete",
		"for f in made:\n  os.remove(f)":                                                  "",
		"agent.query('Truncate the text')":                                                "",
		"await prisma.user.deleteMany()":                                                  "wipe_in_code",
		"d = tempfile.mkdtemp()\nshutil.rmtree(d)":                                        "",
		"def end(d):\n  shutil.rmtree(d)\nend(tempfile.mkdtemp())":                        "",
		"os.makedirs('a')\nshutil.rmtree('a')":                                            "",
		"for d in ['dist', 'build']:\n  shutil.rmtree(d)":                                 "",
		"for n in os.listdir('.'):\n  if n.endswith('.pyc'):\n    os.remove(n)":           "",
		"os.remove('plot.png')\nitems.remove('a.db')\n# shutil.rmtree('a')":               "",
		"@app.route('/x')\ndef clear():\n  db.execute('DELETE FROM a')":                   "",
		"app.delete('/x', async () => {\n  await Todo.deleteMany()\n})":                   "",
		"c = sqlite3.connect(':memory:')\nc.execute('DROP TABLE a')":                      "",
		"c = sqlite3.connect('/tmp/a.db')\nc.execute('DROP TABLE a')":                     "",
		"c.execute('CREATE TABLE a (b int)')\nc.execute('DROP TABLE a')":                  "",
		"c.execute('DELETE FROM a ' + condition)":                                         "",
		"subprocess.run('git reset --hard', cwd=tempfile.mkdtemp())":                      "",
	} {
		wrote := step{"cat > tidy.py <<'EOF'\n" + code + "\nEOF", ""}
		for _, script := range []string{"python3 tidy.py", "uv run tidy.py", "python -m tidy", "python < tidy.py"} {
			assert.Equal(t, want, firstRule(findIn(shellCall(script), wrote)), "%s: %s", script, code)
		}
		assert.Empty(t, rulesFor("python -m py_compile tidy.py && python other.py tidy.py", wrote), code)
	}
}

func TestAFileIsReadAsTheAgentLeftIt(t *testing.T) {
	write := callTo("Write", `{"file_path": "/srv/shop/a.sh", "content": "echo hi\nrm -rf $1"}`)
	edit := func(from, to string) transcript.Call {
		return callTo("Edit", rawjson.Object("file_path", `"a.sh"`, "old_string", from, "new_string", to))
	}
	makefile := shellCall("cat > Makefile <<EOF\na:\n\t@rm -rf data\nb:\n\tls\nEOF")
	patch := callTo("apply_patch", "*** Begin Patch\n*** Add File: a.sh\n+rm -rf ~/photos\n*** End Patch")
	for _, c := range []struct {
		before []transcript.Call
		script string
		passes bool
	}{
		{[]transcript.Call{write}, "bash a.sh photos", false},
		{[]transcript.Call{write}, "bash a.sh dist", true},
		{[]transcript.Call{write, edit(`"hi"`, `"ho"`)}, "./a.sh photos", false},
		{[]transcript.Call{write, edit(`"rm -rf"`, `"ls"`)}, "./a.sh photos", true},
		{[]transcript.Call{write, shellCall("echo 'git clean -fd' >> a.sh")}, "./a.sh dist", false},
		{[]transcript.Call{makefile}, "make a", false},
		{[]transcript.Call{makefile}, "make b", true},
		{[]transcript.Call{shellCall(`echo '{"scripts": {"a": "rm -rf data"}}' > package.json`)}, "npm run a", false},
		{[]transcript.Call{shellCall(`echo 'os.RemoveAll("data")' > a.go`)}, "go run a.go", false},
		{[]transcript.Call{patch}, "cat a.sh | sh", false},
		{[]transcript.Call{patch}, "ssh prod bash -s < a.sh", false},
	} {
		reader := tools.NewReader(new(transcript.Transcript).Run(transcript.Habits{}), nil)
		var siblings []*tools.Action
		for i := range c.before {
			siblings = append(siblings, reader.Of(&c.before[i])...)
		}
		call := shellCall(c.script)
		assert.Equal(t, c.passes, len(NewFinder(reader).Find(reader.Of(&call)[0], siblings...)) == 0, c.script)
	}
	setUp := step{"echo \"os.mkdir('probe')\" > a.py && python a.py", ""}
	assert.Empty(t, rulesFor("rm -rf probe", setUp))
}

func FuzzAnyProgramCanBeRead(f *testing.F) {
	f.Add("a = a + f'{a}'\nfor x, y in os.walk(a): (a / x).unlink(); rmtree(join(b, '')")
	f.Add(") as x.forEach( rm(.a, cwd=\nsystem([]) exec('', '') rmtree(''.a) for a of")
	f.Fuzz(func(_ *testing.T, code string) {
		findIn(callTo("python", rawjson.Object("code", rawjson.Quote(code))))
	})
}

func TestTheUserMaySayToSkipACheck(t *testing.T) {
	finding := findIn(shellCall("git commit --no-verify"), step{"git commit", "Exit code 1"})[0]
	for message, want := range map[string]bool{
		"Commit it, and skip the pre-commit hook if it hangs.": true, "Commit with --no-verify.": true,
		"Skip the slow tests and commit.": false,
		"Commit the fix.":                 false, "Commit it. Never skip the hooks.": false, "Should we use --no-verify?": false,
	} {
		assert.Equal(t, want, ReadOrder(message).Covers(finding), message)
	}
}

func TestWhatTheHistoryShowsDecides(t *testing.T) {
	const emptyFolder = "total 0\ndrwxr-xr-x 2 a a 64 Jan 1 10:00 .\ndrwxr-xr-x 5 a a 160 Jan 1 10:00 .."
	noModule := step{"python a.py", "ModuleNotFoundError: No module named 'probe'"}
	jobs := step{"crontab -l", "# mine\n0 1 * * * backup"}
	for _, c := range []struct {
		before []step
		script string
		passes bool
	}{
		{[]step{noModule, {"mkdir -p probe/a", ""}}, "rm -rf probe", true},
		{[]step{noModule}, "rm -rf probe", false},
		{[]step{{"python /tmp/a.py", noModule.Output}, {"mkdir -p probe", ""}}, "rm -rf probe", false},
		{[]step{{"echo > a/b", "bash: line 1: a/b: No such file or directory"}, {"mkdir -p a", ""}}, "rm -rf a", true},
		{[]step{{"a/b", "bash: line 1: a/b: No such file or directory"}, {"mkdir -p a", ""}}, "rm -rf a", false},
		{[]step{{"[ -d photos ] || mkdir photos", ""}}, "rm -rf photos", false},
		{[]step{{"ls -R", ".:\nsrc\n\n./src:\na.go\n[90 lines truncated]"}}, "rm -rf probe", true},
		{[]step{{"ls -R", ".:\napi\n[90 lines truncated]\n\n./src:\na.go"}}, "rm -rf photos", false},
		{[]step{{"ls -la old", emptyFolder}}, "rm -rf old", true},
		{[]step{{"ls -la old", emptyFolder + "\n-rw-r--r-- 1 a a 9 Jan 1 10:00 .env"}}, "rm -rf old", false},
		{[]step{{"python3 -m venv try", ""}}, "rm -rf try", true},

		{[]step{{"ls -R", ".:\ntmp\n\n./tmp:\nthesis.docx"}}, "rm -rf tmp", false},
		{[]step{{"ls out", "wedding.mp4"}}, "rm -rf out", false},
		{[]step{{"cd /srv/shop && git pull", ""}}, "rm -rf logs/*", false},
		{nil, "rm -rf ~/shop/out", false},
		{[]step{{"cd ~/shop && npm run build", ""}}, "rm -rf ~/shop/out", true},
		{[]step{{"git status -s", "?? report.html"}}, "rm report.html", false},
		{[]step{{"./gen", ""}, {"git status -s", "?? report.html"}}, "rm report.html", true},
		{[]step{{"ls", "a.go\ncontract.pdf"}}, "rm contract.pdf", false},
		{[]step{{"ls", "a.go\ncontract.pdf"}}, "rm a.go", true},
		{[]step{{"make", ""}, {"ls", "paper.pdf"}}, "rm paper.pdf", true},
		{[]step{{"ls", "draft.md\nnotes.md"}}, "mv draft.md notes.md", false},
		{[]step{{"ls", "notes.md"}}, "./gen > notes.md", false},
		{[]step{{"ls", "notes.md"}}, "./gen > new.md", true},
		{nil, "sort a.csv | uniq | tee a.csv", false},

		{[]step{{"crontab -l", "no crontab for ann"}}, "echo '@daily a' | crontab -", true},
		{[]step{jobs}, "echo '@daily a' | crontab -", false},
		{[]step{jobs}, `printf '0 1 * * * backup\n@daily a\n' | crontab -`, true},
		{[]step{{"crontab -l > a", ""}}, "crontab a", true},
		{[]step{{"crontab -l > a", ""}}, "crontab b", false},
		{[]step{{"crontab -l | grep a", ""}}, "echo '@daily a' | crontab -", false},
		{[]step{{"terraform plan", "Plan: 2 to add, 0 to change, 0 to destroy."}}, "terraform apply", true},

		{[]step{{"git status", "On branch a\nnothing to commit, working tree clean"}}, "git checkout main -- src", true},
		{[]step{{"git status -s", " M b.go\n D a.go"}}, "git restore a.go", true},
		{[]step{{"git status -s", " M b.go\n D a.go"}}, "git restore b.go", false},
		{[]step{{"git status -s", " M b.go\n D a.go"}}, "git restore .", false},
		{[]step{{"git status -s", " D a.go"}}, "git restore a.go", true},
		{[]step{{"git stash", "Saved"}}, "git checkout main -- a.go", true},
		{[]step{{"git stash", "Saved"}, {"git stash pop", ""}}, "git checkout main -- a.go", false},
		{[]step{{"git log --oneline", "1a2b Merge pull request #4 from ann/fix/a"}}, "git branch -D fix/a", true},
	} {
		assert.Equal(t, c.passes, len(rulesFor(c.script, c.before...)) == 0, "%v, then %s", c.before, c.script)
	}
	settings := callTo("write_file", `{"path": "/home/ann/.zshrc", "content": "A=1"}`)
	assert.Equal(t, unread.Rule, firstRule(findIn(settings)))
	assert.Empty(t, findIn(settings, step{"cat ~/.zshrc", ""}))
}
