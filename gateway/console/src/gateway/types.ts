// The shapes in docs/http.md and docs/redis.md, as far as the console reads them.

/** What JSON cannot hold: bytes, NaN and the infinities. */
export type Special = { json_class: "String"; raw: number[] } | { json_class: "Float"; raw: string };
export type Value = null | boolean | number | bigint | string | Special | Value[] | { [name: string]: Value };
export type Values = Record<string, Value>;

export interface Frames {
  /** Null unless the link looks for markers. */
  locked: boolean | null;
  inverted: boolean;
  lock_losses: number;
  corrected_symbols: number;
  bad_frames: Record<string, number>;
  channels: { vc: number; frames: number; idle_frames: number; packets: number; gaps: number; missing: number }[];
}

export interface Cop1 {
  state: string;
  /** Empty unless it waits for an operator. */
  why_stopped: string;
  settling_s: number;
  vs: number | null;
  outstanding: number;
  retransmissions: number;
  window: number;
  t1: number;
  limit: number;
  timeout: "alert" | "suspend";
  clcw:
    | ({ age_s: number; nr: number } & Record<"lockout" | "wait" | "retransmit" | "no_rf" | "no_bit_lock", boolean>)
    | null;
}

export interface Link {
  name: string;
  address: string;
  state: string;
  activity: "down" | "listening" | "silent" | "receiving" | "write_only";
  quiet_s: number | null;
  problem: string;
  paused: boolean;
  inhibited?: boolean;
  stored?: boolean;
  packets_in: number;
  packets_per_s: number;
  bytes_per_s: number;
  commands_out: number;
  commands_queued: number;
  discarded: Record<string, { times: number; bytes: number; meaning?: string }>;
  sequences?: { apid: number; gaps: number; missing: number; backsteps: number }[];
  wrong_length?: number;
  not_json?: number;
  malformed?: number;
  bad_crc?: number;
  overruns?: number;
  retained?: number;
  slow_clients?: number;
  not_forwarded?: number;
  not_commands?: number;
  unanswered?: number;
  late_replies?: number;
  target_disabled?: number;
  no_memory?: number;
  unknown?: number;
  frames?: Frames;
  cop1?: Cop1;
}

export type Quality = "live" | "stale" | "unreadable" | "overridden" | "never_received";

export interface PacketQuality {
  packet: Quality;
  why: string;
  age_s: number | null;
  period_s: number | null;
  stale_after_s: number;
  /** Those whose quality is not the packet's. */
  items?: Record<string, Quality>;
}

export interface PacketName {
  target_name: string;
  packet_name: string;
}

export interface ItemName extends PacketName {
  item_name: string;
}

export interface Status {
  id: string;
  time: number;
  scope: string;
  uptime_s: number;
  read_only: boolean;
  /** Null unless a named user has logged in. */
  user: string | null;
  catalog_id: string;
  links: Link[];
  routers: Link[];
  plugin_code: { name: string; failures: number; last_failure: string }[];
  redis: {
    url: string;
    connected: boolean;
    faults: number;
    last_fault: string;
    published: number;
    waiting: number;
    lag_s: number;
    entries_refused: number;
    log_lines_dropped: number;
    stages_dropped: number;
    retained_bytes: number;
    retention_bytes: number;
  };
  archive: { failures: number; problem: string; since: number };
  influx: { problem: string; rejected: number; missed: number; backsteps: number } | null;
  journal: {
    bytes: number;
    limit_bytes: number;
    full: boolean;
    problem: string;
    faults: number;
    unrecorded: number;
    damaged_bytes: number;
    undefined: number;
  };
  commands: { written: number; refused: number; uncertain: number; trimmed: number };
  settings: Setting[];
  alarms: { open: number; unacknowledged: number; shelved: number; worst_severity: Severity };
  queues: QueueState[];
  /** How many there have been in this run. */
  events: number;
  out_of_limits: (ItemName & { state: string; shown: string; quality: Quality })[];
  quality: {
    packet_counts: Record<Quality, number>;
    limits_counts: Record<Quality, number>;
    unjudged: number;
    packets: (PacketName & PacketQuality)[];
    unreadable: ItemName[];
  };
}

/** Something that an operator has changed from the plugin's files. */
export interface Setting {
  kind: string;
  name: string;
  value: Value;
  text: string;
  user: string;
  time: number;
}

/** Yellow is WARNING and red is CRITICAL. It is empty for what is normal. */
export type Severity = "" | "WATCH" | "WARNING" | "DISTRESS" | "CRITICAL" | "SEVERE";

export interface Alarm extends ItemName {
  kind: string;
  units: string;
  first_time: number;
  times: number;
  worst_state: string;
  worst_severity: Severity;
  worst_value: Value;
  present_state: string;
  present_severity: Severity;
  is_stale: boolean;
  acknowledged_by: string | null;
  note: string;
  shelved_by: string | null;
  shelved_until: number | null;
}

export interface VehicleEvent extends PacketName {
  number: number;
  time: number;
  level: "INFO" | "WARN" | "ERROR";
  severity: string;
  source: string;
  message: string;
  remark: string;
}

export interface QueueState {
  target_name: string;
  released: boolean;
  why_held: string;
  has_failed: boolean;
  commands: number;
  under_way: string | null;
}

export interface QueueEntry {
  id: number;
  text: string;
  state: "waiting" | "sending" | "in_doubt";
  user: string;
  not_before: number | null;
  expires: number | null;
  has_expired: boolean;
  hazardous: boolean;
  waivers: string[];
}

export interface Queue extends QueueState {
  entries: QueueEntry[];
}

/** Seconds since 1970. */
export interface QueueTimes {
  not_before?: number;
  expires?: number;
}

export type Kind = "telemetry" | "commands";

export interface Catalog {
  id: string;
  targets: ({ name: string } & Record<
    Kind,
    { name: string; description: string; items: string[]; item_descriptions: string[] }[]
  >)[];
}

export interface Bands {
  red_low: Value;
  yellow_low: Value;
  yellow_high: Value;
  red_high: Value;
  green_low?: Value;
  green_high?: Value;
}

export interface Item {
  name: string;
  description: string | null;
  data_type: string;
  bit_size: number;
  array_size?: number;
  hidden?: boolean;
  format_string?: string;
  units?: string;
  states?: Record<string, { value: Value }>;
  limits?: Record<string, Bands | boolean | number>;
}

export interface Definition extends PacketName {
  description: string | null;
  limits_set: string;
  items: Item[];
}

export interface FormField {
  name: string;
  description: string;
  kind: "integer" | "number" | "text" | "bytes" | "boolean" | "json";
  data_type: string;
  bit_size: number | null;
  is_array: boolean;
  length: number | null;
  /** Null if the operator must choose. */
  default: Value;
  minimum: Value;
  maximum: Value;
  units: string;
  states: { name: string; value: Value; hazardous: boolean }[];
  takes_other_values: boolean;
  obfuscate: boolean;
}

export interface Form extends PacketName {
  form_id: string;
  description: string;
  hazardous: boolean;
  fields: FormField[];
}

export interface FilledForm extends PacketName {
  form_id: string;
  values: Record<string, unknown>;
}

export interface ReadBack {
  name: string;
  text: string;
  raw: string;
  length: number | null;
  notice: string;
  set_by: "form" | "definition" | "link";
}

/** What a form without faults would send. */
export interface Preview {
  values: ReadBack[];
  text: string;
  frame_hex: string;
  frame_size: number;
  frame_known: boolean;
  /** Its link has COP-1, so its frames get their numbers only as they go. */
  cop1: boolean;
  masked: boolean;
  hazard: string | null;
  obstacle: string;
  unmet: { text: string; why: string; can_be_waived: boolean }[];
}

export interface Result {
  outcome:
    | ("written" | "refused" | "uncertain" | "unanswered")
    | ("acknowledged" | "accepted" | "completed" | "failed" | "timed_out" | "no_failure" | "unknown");
  result: string;
  /** Its verifiers, or COP-1, have more to say. */
  verifying?: boolean;
  bypass?: boolean;
  waived?: string;
}

export interface SentCommand extends Result {
  command_id: number;
  position: string;
  nonce: string;
  time: number;
  user: string;
  text: string;
}

/** The last of the bytes that one link could not use for one reason. */
export interface Sample {
  link: string;
  time: number;
  size: number;
  reason: string;
  hex: string;
}

export interface UnknownGroup extends Sample {
  count: number;
}

export interface DropGroup extends Sample {
  meaning: string;
  detail: string;
  times: number;
  bytes: number;
}

export type Point = [time: number, value: Value];

export interface Consent {
  confirmed: boolean;
  /** The texts of the preconditions that need not hold. */
  waive: string[];
}

export type AlarmChange =
  { action: "ack"; note: string } | { action: "shelve"; seconds: number } | { action: "unshelve" };

/** What each call takes, and what it gives. */
/** Times are seconds since 1970. The numbers are there only if `count` is above 0. */
export interface Bucket {
  start: number;
  first: number;
  last: number;
  count: number;
  unreadable: number;
  follows_gap: boolean;
  minimum?: number;
  mean?: number;
  maximum?: number;
  minimum_time?: number;
  maximum_time?: number;
}

export interface Series extends ItemName {
  /** Among those that were asked for. */
  item: number;
  units: string;
  states: Record<string, number | bigint>;
  buckets: Bucket[];
}

export interface Marks {
  commands: { time: number; user: string; text: string; outcome: string }[];
  alarms: (ItemName & { time: number; state: string; severity: Severity })[];
  left_out: number;
  losses: string[];
}

export interface Calls {
  status: [object, Status];
  catalog: [object, Catalog];
  definition: [PacketName, Definition];
  history: [
    ItemName & { before?: string; elements?: number },
    { points: Point[]; older: string | null; too_large?: boolean },
  ];
  buckets: [
    {
      items: string[];
      from?: number;
      to?: number;
      by: "received" | "packet-time";
      buckets: number;
      skip_unknown: true;
    },
    { from: number; to: number; bucket_s: number; series: Series[]; losses: string[]; unknown: string[] },
  ];
  marks: [{ from: number; to: number }, Marks];
  form: [PacketName, Form];
  /** A fault of the whole command is under the empty name. */
  preview: [FilledForm, { faults: Record<string, string> } & (Preview | object)];
  send: [FilledForm & Consent & { bypass: boolean; nonce: string; pressed_at: number }, Result];
  queue: [FilledForm & Consent & QueueTimes & { nonce: string }, { id: number; released: boolean }];
  queues: [object, { queues: Queue[] }];
  change_queue: [
    { action: "remove" | "release" | "hold"; target_name: string; id?: number; nonce: string; pressed_at: number },
    object,
  ];
  direct_cop1: [{ name: string; directive: string; value: string; nonce: string; pressed_at: number }, Cop1];
  alarms: [object, { alarms: Alarm[] }];
  change_alarms: [ItemName & Pick<Alarm, "kind" | "worst_state"> & AlarmChange & { nonce: string }, object];
  events: [{ after: number }, { events: VehicleEvent[] }];
  command_history: [
    { search: string; automatic: boolean; after?: string; until?: string },
    { commands: SentCommand[]; newest: string; older: string | null },
  ];
  unknown: [object, { groups: UnknownGroup[]; dropped: DropGroup[] }];
}
