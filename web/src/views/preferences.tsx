import { LogOut } from 'lucide-preact';

import { notifications, setNotifications } from '../state/notifications';
import { language, theme } from '../state/preferences';
import { signOut } from '../state/session';
import { words } from '../strings/shell';
import { Properties } from '../ui/blocks';
import { Button } from '../ui/button';
import { closeDialog } from '../ui/dialog';
import { Checkbox, Segments } from '../ui/fields';

export const themes = ['system', 'light', 'dark'] as const;

/** Each is named in itself, for someone who cannot read the other. */
export const languages = [
  { value: 'en' as const, label: 'English' },
  { value: 'zh' as const, label: '中文' },
];

function leave() {
  closeDialog();
  signOut();
}

export function NotificationSwitch({ label }: { label: string }) {
  return (
    <Checkbox label={label} value={notifications.value === 'on'} onChange={(wanted) => void setNotifications(wanted)} />
  );
}

export function Preferences() {
  const themeOptions = themes.map((value) => ({ value, label: words.themes[value] }));
  return (
    <div class="preferences">
      <Properties
        items={[
          [
            words.theme,
            <Segments
              label={words.theme}
              options={themeOptions}
              value={theme.value}
              onChange={(value) => (theme.value = value)}
            />,
          ],
          [
            words.language,
            <Segments
              label={words.language}
              options={languages}
              value={language.value}
              onChange={(value) => (language.value = value)}
            />,
          ],
          [words.notifications, <NotificationSwitch label={words.notificationsHelp} />],
          [
            words.thisBrowser,
            <Button icon={LogOut} onClick={leave}>
              {words.signOut}
            </Button>,
          ],
        ]}
      />
    </div>
  );
}
