// The pages are built from these parts. A string always becomes a text node, so no key or name can become markup.

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return made;
}

/** Says above the page what a change has done, or why it was refused. */
export function notify(text, tone = '') {
  Object.assign(document.getElementById('notice'), { textContent: text, className: tone });
}

export function code(text) {
  // The isolation keeps a right-to-left character in a key from turning the text around it.
  return element('code', {}, element('bdi', {}, text));
}

export function link(path, ...children) {
  return element('a', { href: `#${path}` }, children);
}

const STATES = {
  RUNNING: 'Running',
  DONE: 'Done',
  IN_DOUBT: 'In doubt',
  UNFINISHED: 'Unfinished',
  HELD: 'On hold',
};

export function badge(state) {
  return element('span', { className: `badge ${state.toLowerCase()}` }, STATES[state]);
}

/** In the operator's own time zone, and with the date unless that is today's. */
export function time(text) {
  const at = new Date(text);
  const isToday = at.toDateString() === new Date().toDateString();
  const shown = at.toLocaleString([], { dateStyle: isToday ? undefined : 'medium', timeStyle: 'medium' });
  return element('time', { dateTime: text, title: text }, shown);
}

export function age(text) {
  const seconds = Math.max(0, (Date.now() - Date.parse(text)) / 1000);
  const [unit, length] = [['day', 86400], ['hour', 3600], ['minute', 60]].find(([, each]) => seconds >= 2 * each)
    ?? ['second', 1];
  const shown = new Intl.RelativeTimeFormat('en').format(-Math.floor(seconds / length), unit);
  return element('time', { dateTime: text, title: new Date(text).toLocaleString() }, shown);
}

/** What will happen next, as the endpoint says it. */
export function outlook({ text, at }) {
  return at ? [text.replace(/\.$/, ' at '), time(at), '.'] : text;
}

/** Each cell has its heading as a label, which a narrow screen shows in place of the table's head. */
export function table(headings, rows) {
  const head = element('tr', {}, headings.map((heading) => element('th', { scope: 'col' }, heading)));
  return element('table', {},
    element('thead', {}, head),
    element('tbody', {}, rows.map((cells) => row(headings, cells))));
}

export function row(headings, cells) {
  return element('tr', {}, cells.map((content, column) => {
    const cell = element('td', {}, element('div', {}, content));
    cell.dataset.label = headings[column];
    return cell;
  }));
}

export function facts(pairs) {
  return element('dl', {}, pairs
    .filter(([, value]) => value)
    .map(([name, value]) => [element('dt', {}, name), element('dd', {}, value)]));
}

export function labelled(text, control) {
  return element('div', { className: 'field' }, element('label', { htmlFor: control.id }, text), control);
}
