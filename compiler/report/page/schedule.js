// Plays one step on the predicted times, to find when each command of each stage runs.

const GROUPS = { matmul: "product", attention: "product", launch: "kernel", wait: "wait" };

class StageClock {
  // `channels` holds the start of each message so far, by its sender and its receiver.
  constructor(index, runs, channels) {
    Object.assign(this, { index, runs, channels });
    this.compute = [];
    this.transfers = [];
    this.now = 0;
    this.linkFree = 0;
    this.next = 0;
    this.inFlight = new Map();
    this.received = new Map();
  }

  // Runs until it waits for a message that is yet to be sent. Says whether it got anywhere.
  advance() {
    const first = this.next;
    for (; this.next < this.runs.length; ++this.next) {
      const run = this.runs[this.next];
      const { command } = run;
      const completion = command.completion + (command.per_slot ? run.slot : 0);
      if (command.kind === "wait") {
        if (!this.wait(run, this.inFlight.get(completion))) break;
      } else if (command.completion === undefined) {
        this.occupy(run, this.now + command.seconds);
      } else {
        this.inFlight.set(completion, this.start(run));
      }
    }
    return this.next > first;
  }

  occupy(run, end) {
    if (end <= this.now) return;
    this.compute.push({ ...run, start: this.now, end, group: GROUPS[run.command.kind] ?? "copy" });
    this.now = end;
  }

  channel(from, to) {
    const name = `${from}>${to}`;
    return this.channels.get(name) ?? this.channels.set(name, []).get(name);
  }

  // Gives a function for the time at which the transfer ends, which is NaN until that is known.
  start(run) {
    const { kind, peer, seconds } = run.command;
    if (kind === "receive") {
      const number = this.received.get(peer) ?? 0;
      this.received.set(peer, number + 1);
      return () => this.channel(peer, this.index)[number] + seconds;
    }
    const start = Math.max(this.now, this.linkFree);
    const end = (this.linkFree = start + seconds);
    if (kind === "send") this.channel(this.index, peer).push(start);
    this.transfers.push({ ...run, start, end, group: "transfer" });
    return () => end;
  }

  wait(run, findEnd) {
    const end = findEnd?.() ?? 0;
    if (!Number.isNaN(end)) this.occupy(run, end);
    return !Number.isNaN(end);
  }
}

// A run's `number` counts through the commands of all the programs, as the report's curve does.
function playStep({ programs, stages }) {
  let count = 0;
  const firsts = programs.map((commands) => (count += commands.length) - commands.length);
  const runsOf = ([program, microBatch, slot]) =>
    programs[program].map((command, i) => ({
      command,
      microBatch,
      slot,
      number: firsts[program] + i,
    }));
  const channels = new Map();
  const clocks = stages.map(({ tasks }, i) => new StageClock(i, tasks.flatMap(runsOf), channels));
  while (clocks.map((clock) => clock.advance()).includes(true));
  return clocks;
}
