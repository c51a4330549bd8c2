import './styles/tokens.css';
import './styles/base.css';
import './ui/ui.css';
import './ui/layers.css';

import { render } from 'preact';

import { startShortcuts } from './state/commands';
import { startFeed } from './state/feed';
import { startNotifications } from './state/notifications';
import { applyPreferences } from './state/preferences';
import { startRouting } from './state/route';
import { startSession } from './state/session';
import { Shell } from './views/shell';

// The session goes first: it takes the token out of the address before anything else reads that.
startSession();
startRouting();
startFeed();
startShortcuts();
startNotifications();
applyPreferences();
render(<Shell />, document.body);
