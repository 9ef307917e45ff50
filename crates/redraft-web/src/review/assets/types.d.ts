// What the server sends, and what the page makes of it. Only the type checker reads this.

type Lines = [number, number];
/** The first and last step of a range, or null for the net change. */
type Steps = Lines | null;
type Side = "session" | "other" | "both";

interface Props {
  [handler: `on${string}`]: (event: any) => unknown;
  [name: string]: unknown;
}
type Child = Node | string | number | boolean | null | undefined | Child[];

interface Problem {
  code?: string;
  message: string;
  hint?: string;
  can_force?: boolean;
  conflicts?: Conflict[];
}
interface Conflict {
  id: string;
  path: string;
  line: number;
  session: string | null;
  other: string | null;
}

interface Info {
  name: string;
  state: string;
  step_count: number;
  started?: number;
  base?: string;
  branch?: string;
  landed?: string;
  members?: string[];
}
interface Marks {
  looked?: number;
  viewed: Record<string, string>;
}

interface Step {
  session?: string;
  step: number;
  commit: string;
  own: boolean;
  kind: string;
  time: number;
  subject: string;
  tool?: string;
  actor?: string;
  turn?: string;
  instructions?: string;
  command?: string;
  approved?: boolean;
  observed?: boolean;
  unsure?: boolean;
  flags?: Flag[];
  merges?: { merger: string; verification: string; repairs?: string[] }[];
  changes: { path: string }[];
}
interface Flag {
  path: string;
  rule: string;
}
interface Refusal {
  time: number;
  after_step?: number;
  code: string;
  rule?: string;
  message: string;
  tool?: string;
  turn?: string;
}

interface Remark {
  session: string;
  id: number;
  path: string;
  line: number;
  last_line?: number;
  step?: number;
  removed?: boolean;
  quote?: string;
  text: string;
  time: number;
  done: boolean;
}
/** A comment that is being written, or with `id`, edited. */
interface Draft {
  session: string;
  path: string;
  text: string;
  id?: number;
  step?: number;
  mark?: Mark;
  more?: number;
}

interface Summary {
  /** Tells it from the view's other files. */
  key: string;
  session: string;
  owners?: string[];
  steps: Steps;
  path: string;
  from?: string;
  kind: string;
  directory: boolean;
  private?: string;
  entangled: boolean;
  generated: boolean;
  modes: string[];
  encodings?: string[];
  added: number;
  removed: number;
  fingerprint: string;
  written?: string;
  is_new?: boolean;
  isUnsure?: boolean;
}
interface Block {
  same?: string[];
  skip?: number;
  removed?: string[];
  added?: string[];
  marks?: Lines[][][];
  moved?: boolean[][];
  reformatted?: boolean;
}
interface Content {
  fingerprint: string;
  sizes: number[];
  blocks?: Block[];
  folded?: "private" | "binary" | "huge" | "large";
  images?: (string | null)[];
  altered?: { ranges: number[][]; conflicts: Conflict[] };
}
interface Changes {
  files: Summary[];
  unsure?: Summary[];
  lines?: Content[];
  new_steps?: number;
  step?: Step;
  prompt?: string;
  omitted?: boolean;
  error?: Problem;
}
interface Plan {
  result: any;
  token: string;
  flags: Flag[];
  shown: Changes;
}

type Token = [number, number, string];
interface Carry {
  open?: string[];
}
interface Hunk {
  id: string;
  lines: Lines;
  start: number;
}
interface Row {
  kind: string;
  text?: string;
  ending?: string;
  /** Its numbers on both sides and on disk, or 0. */
  old?: number;
  new?: number;
  disk?: number;
  /** The old line that it is, or comes before. */
  base?: number;
  skip?: number;
  tokens?: Token[];
  marks?: Lines[];
  hunk?: Hunk;
  mixedEndings?: boolean;
  dimmed?: string;
  isAltered?: boolean;
  shown?: boolean;
  /** Whether the reader has asked for it. */
  opened?: boolean;
  node?: Line;
}
interface Line extends HTMLElement {
  rows: Row[];
  comment?: () => void;
  revert?: () => void;
}

/** Enough of a row to find it in another version of its file. */
interface Mark {
  kind: string;
  texts: string[];
  base: number;
  new: number;
}
/** Where the reader is. */
interface Anchor {
  key: string;
  mark?: Mark;
  offset: number;
  isFocused?: boolean;
}
interface Folds {
  isClosed?: boolean;
  isUnfolded?: boolean;
  opened?: Mark[][];
}
type Choice = { turn: string } | { path: string; seen: string; lines?: Lines };
