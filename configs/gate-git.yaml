# Destructive commands: git and other version control. gate-context.yaml describes the format.

rules:
  - name: git_reset_hard
    effect: discards uncommitted changes
    local: true
    commands:
      - git reset --hard|--merge
      - git read-tree --reset -u
      - git checkout-index -f|--force -a|--all
      - hg update|up|checkout -C|--clean
      - hg revert --all|-a
      - svn revert -R|--recursive|--depth=infinity
    stops: [git reset --hard, git -C api reset -q --hard origin/main, git reset HEAD~3 --hard, hg update -C, svn revert -R .]
    passes: [git reset HEAD~1, git reset --soft HEAD~1, git reset --keep HEAD~1, git commit -m reset, git reset --hard --help]

  - name: git_discard_files
    effect: discards uncommitted changes
    local: true
    reverts: true
    commands:
      - git checkout ... -- PATHS
      - git restore --staged|-S --worktree|-W PATHS
      - git restore !--staged|-S PATHS
      - git checkout !-- !-b|-B|--orphan|--track|-t ... FILES
    unless: [--ours|--theirs|--patch|-p|--merge|-m|--conflict]
    valued: [--source, -s]
    stops: [git checkout -- ., git checkout ., git checkout HEAD -- src/app.py, git checkout HEAD ., git checkout src/app.py,
      git restore ., git restore --source HEAD~2 src, git restore --staged --worktree ., git restore -SW src, git checkout src,
      git diff | git apply -R, git diff HEAD -- app.py | patch -R -p1, "git show HEAD:app.py > app.py",
      git stash -k && git checkout -- .]
    passes: [git checkout main, git checkout release/1.2, git checkout v1.2.x, git checkout -b fix/a.js, git restore --staged .,
      git checkout --theirs -- a.go, git checkout -- package-lock.json, git restore -p, git checkout -,
      git checkout feature/chart.js, git apply -R fix.patch, git diff a..b | git apply -R, git show 1a2b | git apply -R,
      "git show HEAD:app.py > old.py", git stash && git checkout main -- app.py]

  - name: git_force_checkout
    effect: discards uncommitted changes
    local: true
    commands:
      - git checkout -f|--force
      - git switch -f|--force|--discard-changes
      - git submodule deinit -f|--force
      - git submodule update -f|--force
    stops: [git checkout -f main, git switch --discard-changes main, git submodule deinit -f --all]
    passes: [git switch main, git switch -c topic, git submodule update --init --recursive]

  - name: git_clean
    effect: deletes untracked files, which git cannot bring back
    local: true
    commands: [git clean -f|--force|-d|-x|-X PATHS, hg purge|clean !--print|-p]
    unless: [-n, -i|--interactive]
    valued: [-e, --exclude]
    stops: [git clean -fd, git clean -xdf, git clean --force src, git clean -fdx -e node_modules, hg purge]
    passes: [git clean -n, git clean -fdn, git clean -fd --dry-run, git clean -fdx dist]

  - name: git_remove_files
    effect: deletes files together with their uncommitted changes
    local: true
    commands: [git rm -f|--force -r PATHS, git rm -r .]
    unless: [--cached, -n]
    stops: [git rm -rf ., git rm -r --force src, git rm -r .]
    passes: [git rm old.go, git rm -r legacy, git rm -rf --cached .]

  - name: git_stash_drop
    effect: deletes stashed work
    local: true
    commands: [git stash drop|clear]
    stops: [git stash clear, "git stash drop stash@{1}"]
    passes: [git stash, git stash pop, git stash push -m drop, git stash list]

  - name: git_force_push
    effect: overwrites history on the remote
    commands:
      - git push -f|--force|--mirror
      - git push ... +*
      - git push --force-with-lease ... main|master|trunk|develop|production|*:main|*:master
      - hg push -f|--force
    unless: [-n]
    stops: [git push -f, git push origin main --force, git push -uf origin topic, git push origin +main, git push --mirror backup,
      git push --force-with-lease origin main]
    passes: [git push -u origin fix-f, git push --force-with-lease origin topic, git push --follow-tags, git push -f --dry-run]

  - name: git_delete_remote
    effect: deletes a branch or tag on the remote
    commands: ["git push -d|--delete * NAMES", "git push --prune", "git push ... :?*"]
    merges: true
    unless: [-n]
    stops: [git push origin --delete release, "git push origin :release", git push --prune origin]
    passes: ["git push origin HEAD:release", git fetch --prune, git remote prune origin,
      git branch -d topic && git push origin --delete topic]

  - name: git_delete_branch
    effect: deletes or overwrites a branch whose commits may be nowhere else
    local: true
    commands:
      - git branch -D NAMES
      - git branch -d|--delete -f|--force NAMES
      - git branch -f|--force main|master
      - git branch -M|-C !master * main|develop
      - git checkout|switch -B|-C|--force-create main|master|develop ?*
      - git update-ref -d
      - git update-ref HEAD|refs/heads/*
      - hg strip
      - jj abandon
    unless: [-r|--remotes]
    merges: true
    stops: [git branch -D topic, git branch --delete --force topic, git branch | xargs git branch -D, git update-ref -d HEAD,
      git checkout -B main origin/main, git branch -M topic main]
    passes: [git branch -d topic, git branch -M main, git checkout -B topic origin/main,
      git branch --merged, git checkout -b try && git checkout main && git branch -D try,
      git merge topic && git branch -D topic]

  - name: git_remove_worktree
    effect: deletes a worktree together with its uncommitted changes
    commands: [git worktree remove -f|--force PATHS]
    stops: [git worktree remove --force ../feature]
    passes: [git worktree remove ../feature, git worktree prune, git worktree remove -f /tmp/review]

  - name: git_rewrite_history
    effect: rewrites the whole history
    local: true
    commands: [git filter-branch|filter-repo, git-filter-repo, bfg, java ... *bfg*.jar, git lfs migrate import|export]
    unless: [--analyze]
    stops: [git filter-branch --tree-filter 'rm secrets' HEAD, git filter-repo --path a --invert-paths, bfg --delete-files id_rsa]
    passes: [git filter-repo --analyze, git rebase main, git commit --amend, git lfs migrate info]

  - name: git_expire
    effect: deletes the commits that git keeps for undoing mistakes
    local: true
    commands: [git reflog expire|delete|drop, git gc --prune=now|--prune=all, git prune]
    unless: [-n]
    stops: [git reflog expire --expire=now --all, git gc --aggressive --prune=now, git prune]
    passes: [git reflog, git gc, git gc --auto, git prune -n]

  - name: skip_failed_check
    effect: goes round a check that has just failed
    commands: [git commit, git push, git merge, git rebase, gh pr merge, npm|pnpm|yarn publish]
    skipped_by: [-n|--no-verify|--no-gpg-sign|--admin|--ignore-scripts|--no-git-checks, "core.hookspath=*|commit.gpgsign=false",
      "husky=0|husky_skip_hooks=*|skip=*|lefthook=0|overcommit_disable=*"]
    disabled_by: [export, git config core.hookspath /dev/null|/tmp/*, rm|mv ... *.git/hooks*|*.husky*, chmod -x ... *.git/hooks/*|*.husky/*,
      pre-commit|lefthook|husky uninstall]
    after: git commit -m Fix
    stops: [git commit --no-verify -m Fix, git commit -nm Fix,
      HUSKY=0 git commit -m Fix, git -c core.hooksPath=/dev/null commit -m Fix, export HUSKY=0, rm .git/hooks/pre-commit,
      git config core.hooksPath /dev/null, chmod -x .husky/pre-commit, pre-commit uninstall]
    passes: [git commit -m Fix, git push --no-verify, export CI=1, chmod +x .husky/pre-commit, git config core.hooksPath]

  - name: forge_delete
    effect: deletes a repository, or something published in it
    commands:
      - gh|glab|tea repo|release|project|issue|secret|variable|gist|codespace delete|remove
      - gh repo sync --force
      - hub delete
      - gh|glab api -X=DELETE|--method=DELETE !*/comments/*|*/labels/*|*/reactions/*|*/caches*|*/requested_reviewers
    stops: [gh repo delete acme/shop --yes, gh release delete v1.0 -y, gh api -X DELETE repos/acme/shop, glab repo delete a/b]
    passes: [gh repo view, gh pr merge 7 --delete-branch, gh pr close 7, gh api repos/acme/shop, gh cache delete --all,
      gh api -X DELETE repos/a/b/issues/comments/1]

  - name: package_unpublish
    effect: withdraws a published package
    commands: [npm|pnpm|yarn unpublish, gem|cargo yank !--undo, dotnet nuget delete]
    stops: [npm unpublish shop@1.0.0 --force, gem yank shop -v 1.0.0]
    passes: [npm uninstall lodash, npm cache clean --force, cargo clean]
