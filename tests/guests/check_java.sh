#!/usr/bin/env bash
# Java's frames, as an ordinary user. Usage: [JAVA=PATH] check_java.sh CHECK BUILD
set -euo pipefail
# shellcheck source=tests/guests/lib.sh
source "$(dirname "$0")/lib.sh"
need "${as_user[@]}" "${JAVA:-java}" -version
bin=$(dirname "$(realpath "$(command -v "${JAVA:-java}")")")
readonly bin java=$bin/java
cp "$here/Work.java" .
compile() { "$bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -encoding UTF-8 "$@"; }
need "$bin/javac" -version
compile Work.java

chain() { printf ';Work\\.%s' "$@"; }

case $check in
  split)
    for tiers in -XX:+TieredCompilation -Xint; do
      record -- "$java" $tiers Work shares 1.5 >truth
      expect_split
    done
    ./tickwalk report out.pb.gz -o out.html
    grep -q '"Work.sixty",[0-9]*,4,' out.html || fail "the page does not know the language"
    ;;
  running)
    record_running "$java" Work running 2 >truth
    expect_split
    ;;
  naps) expect_share_of_naps "$java" Work ;;
  holders)
    for mode in record attach; do
      WALL=1 sample_in $mode 1000 "$java" Work contends
      monitor=$(./tickwalk report out.pb.gz --focus Work.wants --json 2>/dev/null | jq -r '.locks[0].name')
      expect_blamed keeps 440 660 --label "lock=$monitor"
      expect_blamed keeps 170 300 --label "lock=$monitor" --state waiting
    done
    ;;
  mixed)
    cc -O2 -shared -fPIC -I"$bin/../include"{,/linux} "$here/java_library.c" -o libjava_library.so
    record -- "$java" Work mixed
    for stack in "$(chain mixed compress);.*Deflater.deflateBytesBytes;Java_java_util_zip.*;deflate" \
      "$(chain mixed callBack);Java_Work_callBack;.*$(chain calledBack burn)" "$(chain mixed copy);" \
      "$(chain mixed trace);java.lang.Error.<init>;.*;JVM_FillInStackTrace" "$(chain mixed 𠮷ß burn)" \
      "$(chain mixed recurse recurse)" "java.lang.Thread.run;.*Lambda\.run$(chain inThread burn)"; do
      expect_time "^[^[].*$stack" 15 5000
    done
    grep -E ';Work.recurse;Work.burn' out.folded | awk -F ';Work.recurse' 'NF != 102 { exit 1 }' || fail "the depth of a recursion"
    expect_whole
    ./tickwalk report out.pb.gz --hide-runtime -o out.folded
    expect_time "$(chain main mixed callBack);Java_Work_callBack$(chain calledBack)" 15 5000
    ;;
  lines)
    # Where the VM notes only safepoints, all of this time goes to the caller.
    record -- "$java" Work straight 1
    (($(count out.folded "$(chain straight divide)") > $(count out.folded "$(chain straight)") * 8 / 10)) || fail "safepoint bias"
    line=$(grep -n 'The hot line' Work.java | cut -d: -f1)
    for tiers in -XX:+TieredCompilation -XX:TieredStopAtLevel=1 -Xint; do
      record -- "$java" $tiers Work straight 0.4
      expect "^ +(9[0-9]|100)\.[0-9]% .*Work.java:$line " ./tickwalk report out.pb.gz --focus '^Work.straight' --lines '^Work.straight'
    done
    ;;
  waits)
    record --clock wall -- "$java" Work sleeps
    expect_time "^[^[].*$(chain main sleeps);java.lang.Thread.sleep.*;JVM_Sleep" 550 800
    ;;
  churn)
    mkdir made
    for n in {10..29}; do
      cat >"made/made_$n.java" <<END
public class made_$n {
  static Object callee_$n(Object x, boolean fails) {
    if (fails) throw new IllegalStateException("on purpose");
    return new int[40 + (x.hashCode() & 7)];
  }
  public static void caller_$n(Object x, int count) {
    Object[] kept = new Object[500];
    for (int i = 0; i < count; ++i) {
      try { kept[i % 500] = callee_$n(x, i % 1000 == 999); } catch (IllegalStateException e) { kept = new Object[500]; }
    }
  }
}
END
    done
    compile made/*.java
    # A small code cache is soon full, so its addresses are used again.
    record_churn "$java" -Xmx256m -XX:ReservedCodeCacheSize=8m Work
    expect_whole
    expect_right_names churnOnce
    attach_to_churn "$java" -Xmx256m -XX:ReservedCodeCacheSize=8m Work
    expect_right_names churnOnce
    ;;
  real_program)
    # The JDK's own analyser of dependencies, on one of the JDK's modules.
    program=(-m jdk.jdeps/com.sun.tools.jdeps.Main -summary -m java.desktop)
    expect_usual "$java" "${program[@]}"
    expect_whole
    record -- "$java" -XX:FlightRecorderOptions:stackdepth=256 '-XX:StartFlightRecording:filename=own.jfr,jdk.ExecutionSample#period=2ms' \
      "${program[@]}" >/dev/null
    "$bin/jfr" print --stack-depth 256 --events jdk.ExecutionSample own.jfr >own.txt
    python3 "$here/compare_with_own_profiler.py" out.folded own.txt
    ;;
  *) fail "no check '$check'" ;;
esac
