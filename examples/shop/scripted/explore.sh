# A scripted Explorer.
echo "Scripted: orders and receipts both import pricing, and share only the order's dictionary."
