// The open calls, the oldest first.
import { read } from './console-api.js';
import { age, badge, code, element, labelled, link, notify, outlook, row, table } from './console-dom.js';

const PAGE_SIZE = 25;
const HEADINGS = ['Operation', 'State', 'Key', 'Caller', 'Began', 'What happens next'];

const FILTERS = {
  waitsFor: ['Waits for', { '': 'Anyone', operator: 'An operator or a retry', finisher: 'The finisher' }],
  state: ['State', { '': 'Any', in_doubt: 'In doubt', unfinished: 'Unfinished', held: 'On hold' }],
};

export async function listPage(query, page) {
  const [{ operations }, first] = await Promise.all([read('/operations', page.signal), search(query, page.signal)]);
  const names = new Set([...operations.map(({ name }) => name), query.get('operation')].filter(Boolean));
  const results = element('div', { id: 'results' });
  fill(results, first, query, page.signal).catch((failure) => page.signal.aborted || notify(failure.message, 'bad'));
  return [element('h1', {}, 'Open calls'), form(query, names, page), results];
}

function search(query, signal, changes = {}) {
  if (query.has('done')) {
    return read(`?${new URLSearchParams({ operation: query.get('operation'), key: query.get('search') })}`, signal);
  }
  const parameters = { ...Object.fromEntries(query), withSteps: false, limit: PAGE_SIZE, ...changes };
  return read(`?${new URLSearchParams(parameters)}`, signal);
}

function form(query, operations, page) {
  const select = (name, label, options) => labelled(label, element('select', { id: name, name },
    options.map(([value, text]) => element('option', { value, selected: value === (query.get(name) ?? '') }, text))));
  const box = element('input', { id: 'search', name: 'search', type: 'search', value: query.get('search') ?? query.get('providerKey') ?? '' });
  return element('form', { className: 'filters', role: 'search', onsubmit: (event) => submit(event, page) },
    labelled("Client's key, caller or record id", box),
    select('operation', 'Operation', [['', 'All'], ...[...operations].map((name) => [name, name])]),
    Object.entries(FILTERS).map(([name, [label, options]]) => select(name, label, Object.entries(options))),
    element('button', { id: 'find', className: 'primary' }, 'Search'));
}

function submit(event, page) {
  event.preventDefault();
  const given = [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value);
  const hash = `#/?${new URLSearchParams(given)}`;
  if (location.hash === hash) {
    page.reload({ keepsFocus: true });
  } else {
    location.hash = hash;
  }
}

/** With a filter that few calls pass, the endpoint answers before the page is full, and is asked to go on. */
async function fill(results, first, query, signal) {
  const calls = table(HEADINGS, []);
  const status = element('p', { role: 'status' });
  const body = calls.tBodies[0];
  results.append(calls, status);
  let { records, next } = first;
  for (;;) {
    body.append(...records.map((call) => row(HEADINGS, cellsOf(call))));
    calls.hidden = !body.rows.length;
    if (!next || body.rows.length >= PAGE_SIZE) {
      break;
    }
    status.textContent = 'Still searching…';
    ({ records, next } = await search(query, signal, { after: next, limit: PAGE_SIZE - body.rows.length }));
  }
  status.textContent = body.rows.length ? '' : nothingFound(query);
  results.append(element('nav', { className: 'pages', ariaLabel: 'More calls' }, furtherLinks(query, next)));
}

function cellsOf(call) {
  return [
    link(`/calls/${call.id}`, call.operation || 'Finished call'),
    [badge(call.state), call.steps.some(({ state }) => state === 'IN_DOUBT') && element('div', {}, 'A step is in doubt')],
    code(call.key),
    element('bdi', {}, call.caller),
    age(call.createdAt),
    outlook(call.next),
  ];
}

function nothingFound(query) {
  if (query.has('done')) {
    return 'No call of this operation has exactly this key.';
  }
  if (query.has('search')) {
    return 'No open call has this in its client’s key or its caller.';
  }
  return [...query].length ? 'No open call matches.' : 'No call is open.';
}

function furtherLinks(query, next) {
  const changed = (changes) => `/?${new URLSearchParams(
    Object.entries({ ...Object.fromEntries(query), ...changes }).filter(([, value]) => value))}`;
  const mayBeDone = query.get('search') && !query.has('done');
  return [
    query.has('after') && link(changed({ after: '' }), 'Back to the oldest'),
    mayBeDone && link(changed({ providerKey: query.get('search'), search: '', after: '' }), 'Look for this among the keys that providers got'),
    next && link(changed({ after: next }), 'Next page'),
    mayBeDone && (query.get('operation')
      ? link(changed({ done: 'too', after: '' }), 'Look for this key among finished calls too, which reads the whole store')
      : element('span', { className: 'quiet' }, 'To find a finished call, search for its id, or for its key within one operation.')),
  ];
}
