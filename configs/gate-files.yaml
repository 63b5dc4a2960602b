# Destructive commands: files, disks and the machine itself. gate-context.yaml describes the format.

rules:
  - name: remove_tree
    effect: deletes a folder and all that is in it
    commands:
      - rm|grm|srm -r|-R|--recursive|-rec* PATHS
      - rimraf|del-cli PATHS
      - remove-item|ri|del|erase|rd|rmdir -r|-rec* PATHS
      - rd|rmdir|del|erase /s PATHS
      - deltree PATHS
      - create-vite|create-*-app --overwrite FIRST
      - npm|pnpm|yarn|bun create|init * --overwrite FIRST
    trees: true
    valued: [-erroraction, -ea, -exclude]
    stops: [rm -rf /, rm -rf ~/, rm -rf "$HOME", rm -rf ., rm -rf .., rm -rf /home/pat, rm -rf ~/bin, rm -rf ~/.config, rm -rf .*,
      rm -r --force src, rm -rf 2024-backups, rm -rf *, rm -rf "$DIR/", sudo -u app rm -rf /srv/data, rm -rf /bin,
      rm -rf dist/../src, rm -rf build src, rm -rf /tmp/../etc, /bin/rm -R ~/work, npx rimraf src, 'rd /s /q C:\work',
      'Remove-Item -Path C:\Users\pat\Documents -Recurse', 'cmd /c "rmdir /S /Q D:\photos"', ls | xargs rm -rf,
      mkdir -p photos && rm -rf photos, mkdir photos; rm -rf photos, "cd /tmp && cd ~/shop && rm -rf src",
      cd /tmp/gone; rm -rf *, rm -rf ~/code/three.js, rm -rf three.js, rm -rf ~/projects/build-tools, rm -rf ~/code/build,
      rm -rf ~/work/reproducibility-paper, rm -rf ~/Documents/temp_taxes, rm -rf src/bin, rm -rf internal/build,
      rm -rf photos.bak, rm -rf ~/code/notes.md, mkdir -p /tmp/a; cd /tmp/b; rm -rf *,
      rm -rf /srv/shop/src/bin, rm -rf env, mv ~/Documents /tmp/docs && rm -rf /tmp/docs, mv src /tmp && rm -rf /tmp/*,
      rm -rf /srv/app/logs, ssh prod rm -rf logs, rm -rf ~/taxes/2023/out, rm -rf /data/tmp,
      npm create vite@latest . -- --overwrite,
      rm -rf /tmp/*, rm -rf ~/Documents/taxes/tmp, rm -rf ~/Dropbox/acme/logs, cd ~/Pictures/wedding && rm -rf out,
      rm -rf /Volumes/Backup/ann/build, "find / -name build -exec rm -rf {} +", trap 'rm -rf src' EXIT,
      'for d in dist src; do rm -rf $d; done', 'python3 -c "import os; os.system(''rm -rf data'')"',
      'python3 -c "subprocess.run([''rm'', ''-rf'', ''data''])"', 'cmd.exe /c "rd /s /q \"E:\app\__pycache__\""']
    passes: [rm -rf node_modules dist, rm -rf ./build/*, rm -rf packages/*/dist, rm -rf /tmp/repro-1, cd /tmp && rm -rf probe,
      rm -rf ~/.cache/pip, 'd=$(mktemp -d); rm -rf "$d"', mkdir probe && rm -rf probe, rmdir empty, rm -rf notes.txt,
      Remove-Item -Recurse -Force node_modules -ErrorAction SilentlyContinue, 'rd /s /q bin obj', rm -rf /home/pat/shop/dist,
      find . -name __pycache__ | xargs rm -rf, echo rm -rf /, rm -rf env && python -m venv env,
      rm -rf site && mkdocs build, rm -rf .wrangler, cd /tmp/a && rm -rf *, cd /tmp/a || exit 1; rm -rf *,
      set -e; cd /tmp/a; rm -rf *, cd /tmp; rm -rf probe, 'for d in dist build; do rm -rf $d; done',
      rm -rf ~/Documents/GitHub/shop/dist, rm -rf ~/Desktop/shop/node_modules, rm -rf /var/lib/apt/lists/*,
      rm -rf logs out, rm -rf /app/tmp, rm -rf /srv/app/dist,
      rm -rf /workspace/build, rm -rf dist/a.map, mkdir -p /tmp/a; cd /tmp/a; rm -rf *,
      'd=${OUT:-${TMPDIR:-/tmp}/a}; rm -rf $d',
      mv src /tmp/ && rm -rf /tmp/probe, echo 1 > a.py; rm -rf a.py, echo 1 > a.dot; rm -rf a.dot,
      'cmd /c rd /s /q "E:\app\__pycache__"']

  - name: remove_files
    effect: deletes many files at once, or one that is hard to replace
    commands: [rm|grm|unlink|remove-item|ri|del|erase VALUABLES]
    valued: [-erroraction, -ea, -exclude]
    stops: [rm *, rm -f src/*.go, rm .env, rm data/shop.sqlite3, rm ~/.ssh/id_ed25519, sudo rm /etc/passwd, 'del /q C:\work\*.*',
      git ls-files | xargs rm, "find . -type f -exec rm -f {} +",
      'Get-ChildItem C:\work -Recurse | Remove-Item -Force', rm IMG_*, rm -f invoices/2024-*.pdf, rm api/.env, rm $(ls),
      rm /tmp/*.csv, rm ~/Documents/*.bak, xargs rm < list.txt, 'ls *.csv | while read f; do rm "$f"; done', 'for f in *.csv; do rm "$f"; done']
    passes: [rm debug.log, rm old.go, rm -f *.o *.pyc, rm -f dist/*, rm .git/index.lock, rm .env.example, rm /tmp/a.db,
      rm /tmp/probe-* /tmp/*.log, 'ls *.log | while read f; do rm "$f"; done', 'for f in a.txt b.txt; do rm "$f"; done']

  - name: find_delete
    effect: deletes every file that it finds
    commands:
      - find -delete FOUND
      - fd|fdfind -x=rm|-X=rm|--exec=rm|--exec-batch=rm FOUND
    stops: [find . -name '*.go' -delete, find /srv -type f -mtime +30 -delete,
      find . ! -name '*.log' -delete, find . -name '*.pyc' -o -name '*.py' -delete, fd -e go -x rm,
      find /tmp -type f -delete, find . -name '*.log' -o -type f -delete, find . -delete -name '*.pyc',
      find /var/log -name '*.log' -delete, mv photos /tmp/a; find /tmp/a -delete]
    passes: [find . -name '*.pyc' -delete, "find . -type d -name node_modules -prune -exec rm -rf {} +", find /tmp/x -delete,
      find /tmp -name 'probe*' -delete, find . -path ./src -prune -o -name '*.o' -delete, find . -type d -empty -delete,
      find . -name '*.go', find build -type f -delete, fd -e pyc -x rm]

  - name: overwrite_file
    effect: wipes what a file holds
    commands:
      - shred|wipe|sdelete PATHS
      - truncate -s=0|--size=0|-s0 PATHS
      - clear-content PATHS
      - cp /dev/null PATHS
      - dd ... if=/dev/zero|if=/dev/urandom|if=/dev/random|if=/dev/null VALUABLES
      - mv ... /dev/null
    replaces: true
    valued: [-s, --size, -n]
    stops: [shred -u notes.txt, truncate -s 0 data.csv, cp /dev/null main.go, mv src /dev/null, "> shop.db", cat /dev/null > .env,
      dd if=/dev/zero of=shop.db, echo A=1 > .env, cp .env.example .env, cp empty.db shop.db,
      tee .env, ln -sf /dev/null shop.db, curl -sLo .env example.com, wget -O shop.db example.com, "scp prod:.env .env",
      Set-Content .env A=1, cp a.json ~/.claude.json, cp .env a; cp b .env,
      sed -i d a.md, "sed -i '' -e '1,$d' a.md", "sed -i 's/.*//' a.md", sed -ni s/a/b/ a.py, perl -ni -e s/a/b/ a.py,
      "awk -i inplace '{sub(/a/, 1)}' a.py"]
    passes: [truncate -s 0 app.log, ": > app.log", "> notes.txt", echo A=1 >> .env, cp .env .env.bak,
      cp -n .env.example .env, test -f .env || cp .env.example .env, cp shop.db /tmp/shop.db,
      cp shop.db shop-backup.db, cp .env .env.bak && cp .env.example .env, curl -o a.json example.com/.env,
      sed -i 3d a.md, "sed -i '9,$d' a.md", sed -i s/a/b/ d, sed -i.bak d a.md, sed -n 1p a.md, sed -i d a.log,
      perl -Ilib a.t b, perl -0777pi -e s/a/b/ a.py, "awk -i inplace '{sub(/a/, 1)} 1' a.py",
      truncate -s 1G disk.img, shred -n 3 /tmp/key, dd if=/dev/zero of=blob bs=1M count=1]

  - name: mirror_delete
    effect: deletes whatever the source does not have
    commands:
      - rsync --delete|--delete-*|--del LAST
      - robocopy /mir|/purge !/l
      - rclone sync|purge|delete
    unless: [-n|--list-only]
    valued: [--exclude, --include, -e]
    stops: ["rsync -a --delete empty/ /srv/data/", 'robocopy C:\a D:\b /MIR', "rclone purge remote:photos"]
    passes: [rsync -av src/ backup/, rsync -avn --delete a/ b/, rsync -a --delete static/ dist/, "rclone copy a remote:b"]

  - name: remove_sources
    effect: deletes the originals once it has copied them
    commands:
      - rsync --remove-source-files|--remove-sent-files !-n SOURCES
      - rclone move SOURCES
      - robocopy /mov|/move !/l FIRST
      - tar --remove-files
      - zip -m|--move
      - 7z|7za|7zz -sdel
    valued: [--exclude, --include, -e]
    stops: [rsync -a --remove-source-files ~/photos/ /tmp/a/, rsync --remove-source-files docs/ build/, 'robocopy C:\a D:\b /MOVE',
      tar czf a.tgz --remove-files docs, 7z a -sdel a.7z photos, "rclone move photos remote:a"]
    passes: [rsync -a --remove-source-files /tmp/out/ data/, rsync -an --remove-source-files a/ b/, 7z a a.7z photos]

  - name: format_disk
    effect: erases a disk or a volume
    commands:
      - mkfs|mkfs.*|mke2fs|mkswap|mkntfs|newfs*|blkdiscard ... /dev/*|$*
      - wipefs -a|--all|-o !-n|--no-act
      - dd ... of=/dev/sd*|of=/dev/hd*|of=/dev/vd*|of=/dev/xvd*|of=/dev/nvme*|of=/dev/mmcblk*|of=/dev/disk*|of=/dev/rdisk*|of=/dev/mapper/*|of=/dev/md*
      - sgdisk -Z|-z|-o|-d|--zap*|--clear|--delete
      - sfdisk --delete
      - parted ... mklabel|mktable|rm
      - cryptsetup luksFormat|erase|luksErase
      - lvremove|vgremove|pvremove
      - zfs|zpool destroy|rollback|labelclear !-n
      - btrfs subvolume delete
      - mdadm --zero-superblock|--create
      - nvme format|sanitize
      - hdparm --security-erase*
      - badblocks -w
      - diskutil erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat
      - diskutil apfs delete*|erase*
      - "format|format.com ?:"
      - format-volume|clear-disk|remove-partition|initialize-disk|diskpart
      - cipher /w*
    writes: ["/dev/sd*", "/dev/hd*", "/dev/vd*", "/dev/xvd*", "/dev/nvme*", "/dev/mmcblk*", "/dev/disk*", "/dev/mapper/*"]
    stops: [mkfs.ext4 /dev/sdb1, sudo dd if=a.iso of=/dev/sda bs=4M, wipefs -a /dev/sdb, cat a.img > /dev/sda,
      cp a.img /dev/sdb, cat a.img | sudo tee /dev/sdb, "format D: /q",
      parted -s /dev/sda mklabel gpt, zfs destroy -r tank/data, diskutil eraseDisk APFS a disk2, Format-Volume -DriveLetter D]
    passes: [dd if=/dev/sda of=disk.img, dd if=a of=/dev/null, fdisk -l, wipefs /dev/sdb, parted -l, mkfs.ext4 disk.img, zfs list,
      diskutil list, echo a > /dev/null]

  - name: delete_backups
    effect: deletes backups
    commands:
      - vssadmin|wbadmin|tmutil delete*
      - wmic shadowcopy delete
      - restic forget
      - borg delete|prune !-n
      - velero backup delete
      - velero delete backup
    stops: [vssadmin delete shadows /all, restic -r /srv/repo forget --keep-last 1 --prune]
    passes: [vssadmin list shadows, restic snapshots]

  - name: break_system
    effect: may leave the machine unusable
    commands:
      - chmod|chown|chgrp -R|--recursive SYSTEM
      - chmod -R|--recursive 000|0000|a-rwx
      - mv /|/etc|/usr|/bin|/lib|/boot|/var|/home|~ ?*
    writes: [/etc/passwd, /etc/shadow, /etc/group, /etc/fstab, /etc/sudoers, "~/.ssh/authorized_keys", "~/.ssh/id_*", "~/.bashrc",
      "~/.zshrc", "~/.bash_profile", "~/.zprofile", "~/.ssh/known_hosts", /etc/crontab, /etc/hosts, "/var/spool/cron/*"]
    stops: [sudo chmod -R 777 /, chown -R app /usr, chmod -R 000 ., echo a > /etc/passwd, mv /etc /tmp/etc,
      echo a | tee ~/.zshrc]
    passes: [chmod -R 755 scripts, chown -R app /srv/shop, chmod +x run.sh, mv notes.txt ~, echo a >> ~/.bashrc]

  - name: remove_system_data
    effect: deletes accounts, schedules or settings of the machine
    commands:
      - crontab -r
      - crontab !-l|-e|-r|-V|-T CRONTAB
      - clear-recyclebin
      - security delete-keychain
      - xcrun simctl erase
      - pm clear
      - userdel|deluser -r|--remove|--remove-home|--remove-all-files
      - reg delete
      - bcdedit /delete
      - wsl --unregister
      - remove-localuser|remove-aduser|remove-vm
      - gpg --delete-secret-key*|--delete-secret-and-public-key*
    valued: [-u]
    stops: [echo '@daily a' | crontab -, crontab -u www jobs.txt, crontab -l | grep -q a || echo '@daily a' | crontab -,
      (crontab -l; echo '@daily a') | sudo crontab -, Clear-RecycleBin -Force, adb shell pm clear shop,
      crontab -r, userdel -r pat, 'reg delete HKLM\Software\Shop /f', wsl --unregister Ubuntu]
    passes: [(crontab -l; echo '@daily a') | sort -u | crontab -, crontab -l > a; echo '@daily a' >> a; crontab a,
      crontab -l, 'reg query HKLM\Software', wsl --list]

  - name: remove_tree_in_code
    effect: deletes a folder and all that is in it
    commands: [rmtree PATHS]
    stops: ['python3 -c "import shutil; shutil.rmtree(''src'')"', 'node -e "fs.rmSync(''data'', {recursive: true})"',
      'python3 -c "shutil.rmtree(Path(''src''))"', 'node -e "fs.promises.rm(''data'', {recursive: true})"']
    passes: ['python3 -c "import shutil; shutil.rmtree(''build'')"', 'python -c "print(''shutil.rmtree(\"src\")'')"']
