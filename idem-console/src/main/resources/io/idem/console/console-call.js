// One call as a time line.
import { actionsFor, stepActionsFor } from './console-actions.js';
import { read, session } from './console-api.js';
import { badge, code, element, facts, link, outlook, time } from './console-dom.js';

const CHANGES = {
  HOLD: 'put the call on hold',
  RESUME: 'let the call go on',
  FINISH: 'asked the finisher to retry now',
  SETTLE: 'said that it happened',
  FREE: 'said that it did not happen',
};

export async function callPage(id, page) {
  const [call, { mayChange }] = await Promise.all([readCall(id, page.signal), session(page.signal)]);
  if (!call) {
    return [
      element('h1', {}, 'No record has this id'),
      element('p', {}, 'The call was freed or undone, or its record has expired. A retry with its key runs as a new call.'),
      link('/', 'Back to the open calls'),
    ];
  }
  const refresh = element('button', { id: 'refresh', onclick: () => page.reload({ keepsFocus: true }) }, 'Refresh');
  return [
    element('div', { className: 'title' }, element('h1', {}, call.operation || 'Finished call'), badge(call.state), refresh),
    element('div', { className: 'columns' },
      element('div', {}, summary(call), timeLine(call, mayChange && call.actions.length > 0, page), storedData(call)),
      mayChange ? actionsFor(call, page) : readOnly()),
  ];
}

function readCall(id, signal) {
  return read(`/${encodeURIComponent(id)}`, signal).catch((failure) => {
    if (failure.code !== 'not-found') {
      throw failure;
    }
  });
}

function summary(call) {
  return facts([
    ["Client's key", call.key && code(call.key)],
    ['Key at the provider', call.providerKey && code(call.providerKey)],
    ['Caller', call.caller && element('bdi', {}, call.caller)],
    ['Record', code(call.id)],
    ['Trace', call.traceId && code(call.traceId)],
    ['Step of', call.callId && link(`/calls/${call.callId}`, 'its open call')],
  ]);
}

function timeLine(call, mayChange, page) {
  const tries = call.history.filter(isTry);
  const events = [
    ...call.history.map((entry) => ({ at: entry.at, item: isTry(entry) ? tryItem(entry, tries, call) : changeItem(entry) })),
    ...call.steps.map((step) => ({ at: step.createdAt, item: stepItem(step, mayChange, page) })),
  ];
  // The first try's time may be that of a record which was written after its steps.
  const rest = events.splice(tries.length ? 1 : 0).sort((one, other) => Date.parse(one.at) - Date.parse(other.at));
  return element('section', {},
    element('h2', {}, 'Time line'),
    element('ol', { className: 'time-line' },
      [...events, ...rest].map((event) => event.item),
      call.freedSteps.map(({ name, providerKey: key }) => freedStepItem(name, key, null)),
      call.stepKeys.map(stepKeyItem),
      call.effects.length > 0 && item('bad', call.endedAt, 'It may have left this behind', effectList(call.effects)),
      call.state === 'DONE' ? item('good', call.endedAt, 'Done', call.next.text) : item('next', null, 'Next', outlook(call.next))));
}

function item(tone, at, title, ...details) {
  return element('li', { className: tone },
    element('div', { className: 'head' }, element('h3', {}, title), at && time(at)),
    details.filter(Boolean).map((detail) => element('div', {}, detail)));
}

function isTry(entry) {
  return entry.kind.endsWith('_TRY');
}

function tryItem(entry, tries, call) {
  const isFirst = entry === tries[0];
  const title = isFirst ? 'First try' : `Retry by the ${entry.kind === 'FINISHERS_TRY' ? 'finisher' : 'client'}`;
  const omitted = isFirst && call.omittedEntries > 0 && `The next ${call.omittedEntries} entries were not kept.`;
  if (entry.failure) {
    return item('bad', entry.at, title, ['Failed: ', code(entry.failure)], omitted);
  }
  const hasEndedWell = entry === tries.at(-1) && ['DONE', 'RUNNING'].includes(call.state) && call.history.at(-1).kind !== 'SETTLE';
  return item('', entry.at, title, !hasEndedWell && 'It has not recorded how it ended, as after a crash.', omitted);
}

function freedStepItem(name, key, at) {
  return item('doubt', at, ['An operator has freed the step ', element('bdi', {}, name)], ['Its key at the provider was ', code(key)]);
}

function changeItem({ kind, at, operator, reason, step, oldProviderKey }) {
  if (kind === 'STEP_SENT_ANEW') {
    return freedStepItem(step, oldProviderKey, at);
  }
  return item('', at, [element('bdi', {}, operator || 'An operator'), ` ${CHANGES[kind]}`], reason && element('q', {}, reason));
}

function stepItem(step, mayChange, page) {
  const isInDoubt = step.state === 'IN_DOUBT';
  return item(isInDoubt ? 'doubt' : 'good', step.createdAt,
    ['Step ', link(`/calls/${step.id}`, element('bdi', {}, step.name)), ' ', badge(step.state)],
    providerKey(step),
    step.effects.length > 0 && effectList(step.effects),
    isInDoubt && mayChange && stepActionsFor(step, page));
}

function stepKeyItem(stepKey) {
  return item('doubt', null, ['The method has used the step key ', element('bdi', {}, stepKey.name)], providerKey(stepKey));
}

function providerKey({ providerKey: key }) {
  return key ? ['Key at the provider: ', code(key)] : 'No key is recorded. The step had not begun its work, or release 0.2.0 ran it.';
}

function effectList(effects) {
  return element('ul', {}, effects.map((effect) => element('li', {}, code(effect))));
}

function storedData(call) {
  const shown = element('div', { id: 'stored', role: 'status' });
  const block = (title, text) => [element('h3', {}, title), element('pre', {}, text)];
  async function showData() {
    const data = await read(`/${call.id}/stored`);
    const blocks = [
      ...(data.arguments ?? []).map((text, index) => block(`Argument ${index + 1}`, text)),
      ...Object.entries(data.steps).map(([name, text]) => block(`Result of the step ${name}`, text)),
      ...('result' in data ? [block('Result', data.result)] : []),
    ];
    shown.replaceChildren(...(blocks.length ? blocks.flat() : ['Nothing is stored.']));
  }
  return element('section', {},
    element('h2', {}, 'Stored results and arguments'),
    element('p', { className: 'quiet' }, 'They may hold personal data, so the application logs that you have looked.'),
    element('button', { id: 'show-stored', onclick: () => showData().catch(({ message }) => shown.replaceChildren(message)) }, 'Show them'),
    shown);
}

function readOnly() {
  return element('section', { className: 'actions' },
    element('h2', {}, 'What you can do'),
    element('p', {}, 'The endpoint is read-only. To change calls here, set ',
      code('management.endpoint.idempotency.access=unrestricted'), '.'));
}
