// The states of a run's pull request.
import { translated } from './translated';

export const states = translated(
  {
    open: 'open',
    checking: 'checks running',
    reworking: 'in rework',
    green: 'green',
    waiting: 'waiting',
    failed: 'failed',
    merged: 'merged',
    closed: 'closed',
  },
  {
    open: '已创建',
    checking: '检查中',
    reworking: '返工中',
    green: '检查通过',
    waiting: '等待中',
    failed: '失败',
    merged: '已合并',
    closed: '已关闭',
  },
);
