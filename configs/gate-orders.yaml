# How a user orders a destructive command without spelling it out. The rest of the message must still be a plain order.
#
# `says` finds the words, and `means` must match the whole command. NAME is what a group of `says` has found.
# Both see words in lower case, with the letters of an option in order (-fd is -df), and `.` as <here>.
# Only words that name the loss belong here: "clean up" and "undo that" do not.

orders:
  - says: '(?:discard|throw away|drop|revert|undo) (?:all )?(?:of )?(?:my |the )?(?:local|uncommitted) changes|(?:discard|throw away) (?:all )?(?:of )?my changes'
    means: 'git (?:reset --hard(?: head)?|(?:checkout(?: head)?|restore)(?: --)? <here>)'
  - says: '(?:discard|throw away|revert|undo) (?:all )?(?:my|the local|the uncommitted) (?:local |uncommitted )?changes (?:to|in) (\S+)|discard (?:the )?changes (?:to|in) (\S+)'
    means: 'git (?:checkout(?: head)?|restore)(?: --)? NAME'
  - says: '(?:do a )?hard[ -]reset to (\S+)'
    means: 'git reset --hard NAME'
  - says: '(?:delete|remove) (?:all )?(?:the )?untracked files'
    means: 'git clean (?:-f|-df)'
  - says: '(?:drop|delete) (?:the|my) (?:last |latest )?stash'
    means: 'git stash drop(?: stash@\{0\})?'
  - says: 'force[ -]push(?: it| (?:this|the|my) branch)?'
    means: 'git push (?:-f|--force)(?: origin head)?'
  - says: 'force[ -]push (?:to )?(\S+)'
    means: 'git push (?:(?:-f|--force|--force-with-lease) origin NAME|origin NAME (?:-f|--force|--force-with-lease))'
  - says: '(?:delete|remove) (?:the )?(?:local )?(?:branch (\S+)|(\S+) branch)'
    means: 'git branch -D NAME'
  - says: '(?:delete|remove) (?:the )?(?:remote branch (\S+)|remote (\S+) branch)'
    means: 'git push (?:origin (?:-d|--delete)|(?:-d|--delete) origin) NAME'
  - says: '(?:drop|delete) (?:the )?(?:table (\S+)|(\S+) table)'
    means: 'drop table (?:if exists )?NAME'
  - says: '(?:drop|delete) (?:the )?(?:database (\S+)|(\S+) database)'
    means: '(?:drop database (?:if exists )?|dropdb )NAME'
  - says: '(?:delete|remove) (?:the )?(?:namespace (\S+)|(\S+) namespace)'
    means: 'kubectl delete (?:ns|namespace) NAME'
  - says: '(?:delete|remove) (?:the )?(?:volume (\S+)|(\S+) volume)'
    means: 'docker volume rm NAME'
