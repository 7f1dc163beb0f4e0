// The guarded operations of the node that answers.
import { read } from './console-api.js';
import { code, element, link, table } from './console-dom.js';

export async function operationsPage(page) {
  const { operations } = await read('/operations', page.signal);
  return [
    element('h1', {}, 'Operations'),
    element('p', {},
      element('strong', {}, 'Transactional'), ' means that the record commits with the method’s rows, so a crash leaves both or neither. ',
      element('strong', {}, 'Leased'), ' means that the record commits first, so a crash leaves the call in doubt. ',
      'The counts are those of this node since its start.'),
    operations.length
      ? table(['Operation', 'Its key', 'Its promise', 'Calls'], operations.map(cellsOf))
      : element('p', {}, 'This node has no guarded method.'),
  ];
}

function cellsOf({ name, method, keySource, promise, because, finishAfter, counts }) {
  return [
    [element('strong', {}, name), method && element('div', {}, code(method))],
    keySource,
    [
      element('strong', {}, promise), `, because ${because}.`,
      finishAfter && element('div', {}, `The finisher retries an open call after ${finishAfter}.`),
    ],
    [
      Object.entries(counts).map(([outcome, count]) => element('div', {}, `${count.toLocaleString()} ${outcome}`)),
      link(`/?${new URLSearchParams({ operation: name })}`, 'Open calls'),
    ],
  ];
}
