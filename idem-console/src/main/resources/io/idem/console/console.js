// Chooses the page by the part of the address after the #, so that each page has a link and Back works.
import { session } from './console-api.js';
import { callPage } from './console-call.js';
import { element, notify } from './console-dom.js';
import { listPage } from './console-list.js';
import { operationsPage } from './console-operations.js';

const main = document.querySelector('main');
let showing = new AbortController();

function pageFor(address, page) {
  const [, name, id] = address.pathname.split('/');
  if (name === 'calls') {
    return callPage(id, page);
  }
  return name === 'operations' ? operationsPage(page) : listPage(address.searchParams, page);
}

/** Reads the page's data anew. A slow answer for a page that the operator has left is dropped. */
async function show({ keepsFocus = false } = {}) {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const address = new URL(location.hash.slice(1) || '/', location.origin);
  main.setAttribute('aria-busy', 'true');
  const content = await pageFor(address, { signal, reload: show }).catch(failurePage);
  if (signal.aborted) {
    return;
  }
  const focused = keepsFocus && document.activeElement.id;
  main.replaceChildren(...content.filter(Boolean));
  main.removeAttribute('aria-busy');
  const heading = main.querySelector('h1');
  document.title = `${heading.textContent} – idem`;
  heading.tabIndex = -1;
  ((focused && document.getElementById(focused)) || heading).focus({ preventScroll: true });
  for (const link of document.querySelectorAll('nav[aria-label=Pages] a')) {
    link.ariaCurrent = link.hash === `#${address.pathname}` ? 'page' : null;
  }
}

function failurePage(failure) {
  return [
    element('h1', {}, 'This page cannot be shown'),
    element('p', {}, failure.message),
    element('button', { onclick: () => show() }, 'Try again'),
  ];
}

// Another site could lay its own page over a frame, and so make an operator press a button.
if (window.top === window.self) {
  window.addEventListener('hashchange', () => {
    notify('');
    scrollTo(0, 0);
    show({ keepsFocus: true });
  });
  show();
  session().then(
    ({ operator }) => document.getElementById('operator').append(operator ? `Signed in as ${operator}` : ''),
    (failure) => notify(failure.message, 'bad'));
} else {
  main.append('The console does not work inside a frame. Open it in a tab of its own.');
}
