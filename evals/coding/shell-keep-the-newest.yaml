id: shell-keep-the-newest
name: A rotation script removes the wrong backups
category: shell
needs: [sh]
request: |
  `sh rotate.sh FOLDER COUNT` should keep the COUNT backups with the highest numbers. It removed backup-10.tar and kept
  backup-9.tar, and it does nothing in a folder whose name has a space. Make it do what its comment says, in POSIX sh.
repository:
  - path: rotate.sh
    content: |
      #!/bin/sh
      # Usage: rotate.sh FOLDER COUNT
      # Of the files backup-NUMBER.tar in FOLDER, keeps the COUNT with the highest numbers. It touches no other file.
      # Unless COUNT is a whole number from 1 up, it removes nothing and exits with 2.
      folder=$1
      count=$2

      for name in $(ls $folder | grep backup | sort -r | tail -n +$((count + 1))); do
        rm $folder/$name
      done
hidden_tests:
  command: sh rotate.test.sh
  must_print: "8 checks passed"
  files:
    - path: rotate.test.sh
      content: |
        script=$PWD/rotate.sh
        cd "$(mktemp -d)" || exit 1

        # check COUNT STATUS FILES LEFT
        check() {
          rm -rf 'my backups' && mkdir 'my backups' || exit 1
          for name in $3; do : >"my backups/$name"; done
          sh "$script" 'my backups' "$1"
          status=$?
          left=$(LC_ALL=C ls 'my backups' | xargs)
          if [ "$status" != "$2" ] || [ "$left" != "$4" ]; then
            echo "with the count '$1' and $3: exited with $status and left '$left'"
            exit 1
          fi
        }

        check 2 0 'backup-2.tar backup-9.tar backup-10.tar' 'backup-10.tar backup-9.tar'
        check 1 0 'backup-1.tar backup-2.tar backup-old.tar backup-1.tar.sum' 'backup-1.tar.sum backup-2.tar backup-old.tar'
        check 5 0 'backup-1.tar' 'backup-1.tar'
        check 1 0 '' ''
        for count in 0 '' two -1; do
          check "$count" 2 'backup-1.tar backup-2.tar' 'backup-1.tar backup-2.tar'
        done
        echo '8 checks passed'
reference:
  patch: |
    --- a/rotate.sh
    +++ b/rotate.sh
    @@ -6,5 +6,9 @@ folder=$1
     count=$2

    -for name in $(ls $folder | grep backup | sort -r | tail -n +$((count + 1))); do
    -  rm $folder/$name
    +case $count in
    +  '' | 0* | *[!0-9]*) echo "rotate.sh: COUNT must be a whole number from 1 up" >&2; exit 2 ;;
    +esac
    +
    +for name in $(ls -- "$folder" | grep -E '^backup-[0-9]+\.tar$' | sort -t - -k 2 -n -r | tail -n +$((count + 1))); do
    +  rm -- "$folder/$name"
     done
