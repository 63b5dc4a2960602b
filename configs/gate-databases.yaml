# Destructive commands: databases, and the tools that reset them. gate-context.yaml describes the format.

rules:
  - name: sql_drop
    effect: drops a table or a database, with its data
    programs: &sql [psql, pgcli, mysql, mariadb, mycli, mysqlsh, sqlite, sqlite3, litecli, duckdb, sqlcmd, invoke-sqlcmd, osql, isql,
      sqlplus, sql, usql, clickhouse, clickhouse-client, cqlsh, cockroach, snowsql, snow, bq, trino, presto, beeline, hive, spark-sql,
      influx, turso, wrangler, pscale, prisma, supabase, manage.py, rails, heroku, aws, gcloud, db2, sqlite-utils, cypher-shell]
    statements:
      - '^drop\s+(?:table|database|schema|keyspace|tablespace|owned|measurement|dataset|user\s.*\bcascade)\b'
      - '^alter\s+table\s.*\bdrop\s+(?:column|partition)\b'
      - '^alter\s+table\s+\S+\s+drop\s+\S+$'
    stops: [psql -c 'DROP TABLE orders', mysql -e "use shop; drop database shop", "echo 'DROP SCHEMA public CASCADE;' | psql shop",
      "sqlite3 shop.db <<'EOF'\n-- start again\nDROP TABLE IF EXISTS users;\nEOF", psql --command='alter table a drop column b',
      'mysql -e"DROP TABLE a"', 'sqlcmd -Q "DROP DATABASE shop"', "psql <<< 'drop table a'",
      psql -tc "select 'drop table ' || tablename from pg_tables" | psql,
      mysql -e 'ALTER TABLE users DROP email', psql -c 'DO $$ BEGIN DROP TABLE users; END $$']
    passes: [psql -c "SELECT 'DROP TABLE a'", psql -c 'DROP INDEX a_b', psql -c '-- DROP TABLE a', "echo 'DROP TABLE a;' > down.sql",
      psql -c 'BEGIN; DROP TABLE a; ROLLBACK', psql -c 'create temp table t (a int); drop table t', "sqlite3 :memory: 'drop table a'",
      sqlite3 /tmp/a.db 'drop table a', psql -c 'alter table a drop constraint b', grep -r 'DROP TABLE' .]

  - name: sql_all_rows
    effect: deletes or overwrites every row of a table
    programs: *sql
    statements:
      - '^truncate\s+\S'
      - '^delete\s+(?:\*\s+)?from\s'
      - '^update\s+\S+(?:\s+\S+){0,2}\s+set\s'
      - '^match\s*\(\w+\)\s*detach\s+delete\b'
    narrowed_by: '\b(?:where|limit|using|join)\b'
    stops: ['python -c "db.execute(''DELETE FROM users'')"',
      psql -c 'TRUNCATE users', psql -c 'DELETE FROM users;', mysql -e 'delete from users where 1=1',
      psql -c "UPDATE users SET note = 'where'", sqlite3 a.db 'delete from a where id = 1; delete from b',
      bq query 'DELETE FROM a.b WHERE true', psql -c 'DELETE FROM a WHERE id = 7 OR 1=1',
      psql -c "DELETE FROM a WHERE b LIKE '%' RETURNING id", psql -c 'UPDATE a SET b = (SELECT c FROM d WHERE e = 1)',
      psql -c 'DELETE FROM a WHERE id != 1', psql -c 'WITH b AS (SELECT 1 WHERE true) DELETE FROM a']
    passes: [psql -c 'DELETE FROM carts WHERE id = 7', psql -c 'UPDATE a SET b = 1 WHERE id = 2', psql -c 'EXPLAIN DELETE FROM a',
      "mysql -e 'SELECT TRUNCATE(1.5, 0)'", psql -c 'delete from a where 1=1 and id = 2', aws logs filter-log-events --filter-pattern 'delete me',
      psql -c 'DELETE FROM a WHERE id IN (SELECT id FROM b)', psql -c "DELETE FROM a WHERE b LIKE 'test%'"]

  - name: drop_database
    effect: drops a database, or restores over it
    commands:
      - dropdb NAMES
      - pg_dropcluster|pg_resetwal
      - mysqladmin|mariadb-admin ... drop
      - pg_restore -c|--clean !-l|--list|-f
      - mongorestore|mongoimport --drop
      - influx bucket delete
      - influx delete
      - turso db destroy
      - pscale database|branch delete
      - neon|neonctl projects|branches|databases delete|reset
      - sqlite-utils drop-table
      - sqlite3 ... .restore*
      - cbt deletetable|deleteinstance|deleteallrows
    stops: [dropdb shop, mysqladmin -u root drop shop, pg_restore --clean -d shop a.dump, mongorestore --drop dump/]
    passes: [createdb shop, pg_dump --clean shop, pg_restore -l a.dump, mysqladmin status]

  - name: flush_store
    effect: deletes everything in a store or a queue
    commands:
      - redis-cli|valkey-cli|keydb-cli flushall|flushdb
      - redis-cli|valkey-cli|keydb-cli del|unlink $
      - etcdctl del --prefix|--from-key
      - consul kv delete -recurse
      - kafka-topics* --delete
      - kafka-delete-records*
      - rpk topic delete
      - rabbitmqctl reset|force_reset|purge_queue|delete_queue|delete_vhost
      - rabbitmqadmin purge|delete
      - nats stream purge|rm|delete
      - celery purge
    programs: [redis-cli, valkey-cli, keydb-cli, nc]
    statements: ['^flush(?:all|db|_all)\b']
    stops: [redis-cli -h cache FLUSHALL, redis-cli -n 2 flushdb async, echo FLUSHALL | redis-cli, redis-cli keys '*' | xargs redis-cli del,
      kafka-topics.sh --bootstrap-server a --delete --topic orders, celery -A shop purge -f]
    passes: [redis-cli get flushall, redis-cli del session:1, redis-cli info, kafka-topics.sh --list]

  - name: wipe_in_code
    effect: deletes every record of a table or a collection
    programs: [mongo, mongosh, rails, manage.py, django-admin, artisan, flask, python*, node, tsx, ts-node, bun]
    code:
      - '\.drop_?[dD]atabase\('
      - '\bdb(?:\.[\w.]+|\[[^\]]*\]|\.get(?:Collection|SiblingDB)\([^)]*\)[\w.]*)\.(?:drop\(\s*\)|remove\(\s*\{\s*\}\s*\))'
      - '\.delete_?[mM]any\(\s*(?:\{\s*\})?\s*\)'
      - '\b[A-Z]\w*(?:\.all|\.unscoped)?\.(?:delete|destroy)_all\b'
      - '\.objects\.all\(\)\.delete\(\)'
      - '\b(?:db|metadata)\.drop_all\('
      - '\b[A-Z]\w*::(?:truncate|dropAllTables)\('
      - '\.flush(?:all|db)\('
      - '\.(?:drop_collection|dropCollection|dropAllSchemas)\('
      - '\.sync\(\s*\{\s*force:\s*true'
      - '\.query\.delete\(\)'
      - 'await db\.delete\(\w+\);'
    cues: [drop, delete, remove, destroy, truncate, flush, force]
    stops: ["mongosh shop --eval 'db.dropDatabase()'", "mongosh --eval 'db.users.deleteMany({})'", "mongo --eval 'db.users.drop()'",
      rails runner 'User.delete_all', "python manage.py shell -c 'User.objects.all().delete()'"]
    passes: ["mongosh --eval 'db.users.deleteMany({age: 3})'", "mongosh --eval 'db.users.find()'", "python -c 'print(\"db.drop_all()\")'",
      "rails runner 'User.where(id: 1).delete_all'"]

  - name: http_wipe
    effect: deletes a search index, a database, a repository or a cloud resource
    commands:
      - curl -X=DELETE|--request=DELETE|-XDELETE ... *:9200/?*|*:5984/?*|*:6333/collections/*|*/_all|*api.github.com/repos/* !*/_doc/*|*/_search/*|*/comments/*|*/labels/*
      - curl -X=DELETE|--request=DELETE|-XDELETE ... *api.digitalocean.com/*|*api.hetzner.cloud/*|*api.linode.com/*|*management.azure.com/*|*compute.googleapis.com/*|*sqladmin.googleapis.com/*|*api.heroku.com/*|*api.vercel.com/*|*api.supabase.com/*|*api.machines.dev/*|*console.neon.tech/api/*
      - curl -X=DELETE|--request=DELETE|-XDELETE ... *projects/?*|*databases/?*|*volumes/?*|*buckets/?*|*clusters/?*|*instances/?*|*servers/?*|*zones/?*|*namespaces/?*|*repos/?*|*repositories/?*|*snapshots/?*|*backups/?*|*indexes/?*|*datasets/?*|*workspaces/?*|*/postgres/?*|*/rest/v1/*=neq.*|*/rest/v1/*=gt.*|*/rest/v1/*=not.* !*localhost*|*127.0.0.1*|*/comments/*|*/notes/*|*/labels/*|*/pods/*|*/dns_records/*
      - curl ... */_delete_by_query* ... *match_all*
    stops: ["curl -X DELETE localhost:9200/orders", "curl -XDELETE 'http://search/_all'",
      "curl -X DELETE https://api.digitalocean.com/v2/droplets/1", "http DELETE git.example/api/v4/projects/7",
      "irm -Method Delete -Uri https://a.example/databases/main", "python -c \"requests.delete('https://a.example/volumes/1')\""]
    passes: ["curl -X DELETE localhost:3000/api/projects/7",
      "curl localhost:9200/orders", "curl -X DELETE localhost:3000/api/carts/7", "curl -X DELETE localhost:9200/a/_doc/1"]

  - name: request_delete
    effect: asks a service to delete data
    commands: ["curl|wget|http|https|xh|invoke-restmethod|irm !*localhost*|*127.0.0.1*", gh|glab api graphql, "curl ... *:8123*"]
    # A field of a GraphQL mutation, or SQL.
    sends: '\bmutation ?\w* ?(?:\([^)]*\) ?)?\{(?:(?s:.*?)\})??(?:\s|\\[nt])*(?:\w+ ?: ?)?\w*(?i:delete|destroy|purge|wipe|truncate)\w*|(?i)(?:^|"(?:query|sql)": ?"|query=)\s*(?:drop (?:table|database|schema)|truncate table) '
    narrowed_by: '(?i)(?:comment|label|reaction|review|draft|session|token|item)\w*$'
    stops: ['curl api.example/graphql -d ''{"query": "mutation { volumeDelete(id: 1) }"}''',
      'gh api graphql -f query=''mutation($a: ID!) { b: close(id: $a) { id } c: deleteIssue(id: $a) { id } }''',
      "echo 'mutation { deleteProject(id: 1) }' > q.graphql; gh api graphql -F query=@q.graphql",
      'curl localhost:8123 -d ''DROP TABLE events''', 'curl api.example/query -d ''{"query": "drop table users"}''']
    passes: ['gh api graphql -f query=''mutation { deleteIssueComment(id: 1) { id } }''',
      'gh api graphql -f query=''mutation { addComment(body: "deleteProject(1)") { id } }''',
      'gh api graphql -f query=''{ repository { deleteBranchOnMerge } }''', 'gh pr create -b ''mutation { deleteUser(id: 1) }''',
      'curl localhost:4000/graphql -d ''{"query": "mutation { deleteTodo(id: 1) }"}''']

  - name: framework_reset
    effect: drops or empties the application's database
    commands:
      - prisma migrate reset
      - prisma migrate diff --shadow-database-url=$DATABASE_URL|--shadow-database-url=$DIRECT_URL
      - prisma db push --force-reset|--accept-data-loss
      - artisan|sail migrate:fresh|migrate:refresh|migrate:reset|db:wipe !--pretend
      - sail artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe
      - rails|rake|hanami ... db:setup|db:drop|db:drop:*|db:reset|db:reset:*|db:purge|db:purge:*|db:schema:load|db:structure:load|db:migrate:reset|db:truncate_all|db:seed:replant
      - rails|rake db:migrate VERSION=0
      - manage.py|django-admin|django flush|reset_db|reset_schema
      - manage.py|django-admin|django migrate ... zero !--plan|--fake
      - alembic downgrade base !--sql
      - flask db downgrade base
      - supabase db reset
      - supabase stop --no-backup
      - sequelize|sequelize-cli db:drop|db:migrate:undo:all|db:seed:undo:all
      - typeorm* schema:drop
      - mikro-orm schema:drop|schema:fresh|migration:fresh !--dump|-d
      - knex migrate:rollback --all
      - drizzle-kit push --force
      - drizzle-kit drop
      - ace migration:fresh|migration:reset|migration:refresh|db:wipe|db:truncate
      - console|symfony ... doctrine:database:drop|doctrine:schema:drop|d:d:d|d:s:d !--dump-sql
      - console|symfony ... doctrine:fixtures:load !--append
      - mix ... ecto.drop*|ecto.reset*
      - mix ecto.rollback --all
      - dotnet ef database drop
      - dotnet ef database update 0
      - dotnet-ef database drop
      - drop-database
      - flyway ... clean
      - liquibase ... dropAll|drop-all
      - mvn|mvnw|gradle|gradlew ... flyway:clean|flywayClean|liquibase:dropAll|dropAll
      - diesel|sqlx database|db reset|drop
      - cargo sqlx database|db reset|drop
      - diesel migration revert|redo --all|-a
      - sea-orm-cli migrate fresh|reset|refresh
      - goose ... reset
      - goose ... down-to 0
      - migrate drop
      - migrate down $
      - dbmate|soda drop|reset
      - atlas schema clean
      - hasura migrate apply --down=all
      - phinx rollback -t=0
      - wp db reset|drop|clean
      - wp site empty
      - drush sql-drop|sql:drop|site:install|site-install|si
      - meteor reset
      - yoyo rollback --all
      - graphile-migrate reset
      - payload|medusa|adonis migrate:fresh|migrate:reset|migrate:refresh|migration:reset|migration:refresh
      - spark migrate:refresh
      - yii migrate/fresh
      - update-database 0
      - "reset?db*|db?reset*|drop?db*|reset?database*|drop?database*|wipe?db*|nuke?db*"
      - npm|pnpm|yarn|bun|composer run|run-script db?reset|db?drop|db?wipe|db?fresh|db?nuke|reset?db|drop?db|migrate?reset|migrate?fresh|prisma?reset|schema?drop
      - pnpm|yarn|bun|make|just|task db?reset|db?drop|db?wipe|db?fresh|db?nuke|reset?db|drop?db|migrate?reset|migrate?fresh|prisma?reset|schema?drop|resetdb|dropdb !-n
    stops: [npx prisma migrate reset --force, pnpm prisma db push --force-reset, php artisan migrate:fresh --seed,
      bundle exec rails db:drop db:create, bin/rails db:schema:load, python manage.py flush, python3 manage.py migrate shop zero,
      uv run alembic downgrade base, mix ecto.reset, dotnet ef database drop -f, ./gradlew flywayClean, npm run db:reset,
      php bin/console doctrine:database:drop --force, node ace migration:fresh, migrate -path db -database x down,
      npm run typeorm -- schema:drop, npx prisma@6 migrate reset]
    passes: [npx prisma migrate dev, npx prisma db push, php artisan migrate, php artisan migrate:rollback, rails db:migrate,
      rails db:rollback, python manage.py migrate, python manage.py sqlflush, alembic downgrade -1, alembic downgrade base --sql,
      mvn clean install, ./gradlew clean, make clean, npm run db:migrate, migrate -path db down 1, npx prisma migrate reset --help]
