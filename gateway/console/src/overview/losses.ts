import type { Link, Status } from "../gateway/types";

export interface Loss {
  source: string;
  /** A problem that is going on now has no count. */
  count?: number;
  what: string;
}

// The wording is that of `groundgate status`.
const linkCounters = [
  ["wrong_length", "packets of the wrong length"],
  ["not_json", "JSON packets that could not be parsed"],
  ["malformed", "other documents that could not be parsed"],
  ["bad_crc", "packets delivered with a bad CRC"],
  ["overruns", "datagrams lost to overruns"],
  ["retained", "retained messages, not taken as live"],
  ["slow_clients", "clients dropped as too slow"],
  ["not_forwarded", "packets not forwarded"],
  ["not_commands", "frames refused as no command"],
  ["unanswered", "commands written, with no reply"],
  ["late_replies", "late replies set aside"],
  ["target_disabled", "packets dropped for a DISABLED target"],
  ["no_memory", "packets lost for lack of memory"],
  ["unknown", "unknown packets"],
] as const;

function lossesOf(source: string, problems: (string | false)[], counts: [number | undefined, string][]): Loss[] {
  return [
    ...problems.flatMap((what) => (what ? [{ source, what }] : [])),
    ...counts.flatMap(([count, what]) => (count ? [{ source, count, what }] : [])),
  ];
}

function linkLosses(link: Link): Loss[] {
  const counts: [number | undefined, string][] = [];
  for (const { bytes, meaning = "" } of Object.values(link.discarded)) {
    counts.push([bytes, `dropped bytes ${meaning}`]);
  }
  for (const { apid, missing, gaps, backsteps } of link.sequences ?? []) {
    counts.push([missing, `packets missing from APID ${apid}, in ${gaps} gaps`]);
    counts.push([backsteps, `repeats, restarts or gaps of unknown size in APID ${apid}`]);
  }
  for (const [counter, what] of linkCounters) counts.push([link[counter], what]);
  return lossesOf(link.name, [link.problem, link.paused && "not reading until Redis catches up"], counts);
}

export function losses({ links, routers, redis, journal, archive, influx, commands, plugin_code }: Status): Loss[] {
  return [
    ...[...links, ...routers].flatMap(linkLosses),
    ...plugin_code.flatMap(({ name, failures, last_failure }) =>
      lossesOf(name, [], [[failures, `failures of the plugin's code; the last: ${last_failure}`]]),
    ),
    ...lossesOf(
      "Redis",
      [],
      [
        [redis.faults, `connection faults; the last: ${redis.last_fault}`],
        [redis.entries_refused, "stream entries refused"],
        [redis.log_lines_dropped, "log lines left out of the log stream"],
        [redis.stages_dropped, "stages of commands left out of their stream"],
      ],
    ),
    ...lossesOf(
      "Journal",
      [journal.problem, journal.full && "full of what Redis has yet to take"],
      [
        [journal.faults, "failed writes or syncs"],
        [journal.unrecorded, "records that never reached the disk"],
        [journal.damaged_bytes, "damaged bytes passed over"],
        [journal.undefined, "packets whose definitions were lost"],
      ],
    ),
    ...lossesOf(
      "Archive",
      [],
      [[archive.failures, `compactions that failed${archive.problem && `: ${archive.problem}`}`]],
    ),
    ...lossesOf(
      "Influx",
      [!!influx?.problem && `not writing: ${influx.problem}`],
      [
        [influx?.rejected, "packets rejected, wholly or in part"],
        [influx?.missed, "packets that left the journal before they were written"],
        [influx?.backsteps, "steps back in a packet's time, after which points may be replaced"],
      ],
    ),
    ...lossesOf("Commands", [], [[commands.trimmed, "requests trimmed by a sender's MAXLEN before they were read"]]),
  ];
}
